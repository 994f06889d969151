from .alphabet import codebook as codebook
from .alphabet import network as network
from .alphabet import size_curve as size_curve
from .corpus import occurrences as occurrences
from .corpus import overview as overview
from .gallery import examples as examples
from .sound import features as features
from .sound import spectrogram as spectrogram

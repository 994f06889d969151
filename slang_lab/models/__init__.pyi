from ._fuse import Fusion as Fusion
from ._snip_vectorizer import SnipVectorizer as SnipVectorizer
from ._tensor_stacking_classifier import TensorStackingClassifier as TensorStackingClassifier

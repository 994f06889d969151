from .annotator import timeline as timeline
from .browser import patterns as patterns
from .explorer import features as features
from .graph import network as network
from .grid import review as review
from .linking import selection as selection
from .map import codebook_map as codebook_map
from .mistakes import confusion as confusion

from . import audio as audio
from . import features as features
from . import snips as snips
from . import spans as spans
from .errors import SlangError as SlangError
from .errors import SlangWarning as SlangWarning
from .project import Project as Project

from .classification.vectorizer import SnipVectorizer as SnipVectorizer
from .methods.tdsn import TensorStackingClassifier as TensorStackingClassifier

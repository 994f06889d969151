from .classification.vectorizer import SnipVectorizer as SnipVectorizer

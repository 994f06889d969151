from .mining import patterns as patterns
from .outliers import anomalies as anomalies
from .searching import likely_labels as likely_labels
from .searching import similar as similar
from .searching import where as where

from .demo import open_demo as open_demo
from .runs import add_results as add_results

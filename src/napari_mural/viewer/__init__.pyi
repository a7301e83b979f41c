from .demo import open_demo as open_demo
from .project import open_project as open_project
from .project import save_project as save_project
from .runs import add_results as add_results

# The wheel's __init__.pyi. There `core` is inside this package, which is the only place that an editor can find it.
from .core.run import Run as Run
from .core.spec import Spec as Spec
from .core.storage import load as load
from .core.storage import save as save
from .core.training import train as train
from .core.training import trained as trained

def main() -> None: ...

import sys
from pathlib import Path

# The runtime is not installed: `./veto` imports it from the checkout.
sys.path.append(str(Path(__file__).parents[2]))

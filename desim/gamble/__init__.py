"""What a dispatcher is given, and what it gives back."""

from .assignment import Assignment
from .snapshot import Dispatcher, Gamble
from .views import Claim, Claims, Courier, Couriers, Stop

__all__ = ["Assignment", "Claim", "Claims", "Courier", "Couriers", "Dispatcher", "Gamble", "Stop"]

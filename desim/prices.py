"""What the operation's outcomes cost, in the user's own currency."""

from typing import NamedTuple


class Prices(NamedTuple):
    """None where the user has stated no price."""

    lost_claim: float | None = None  # all that is forgone with it
    lost_km: float | None = None  # and for each kilometre of its trip
    waiting_minute: float | None = None
    late_minute: float | None = None
    late_delivery: float | None = None
    km: float | None = None
    overtime_hour: float | None = None

    @property
    def counts_losses(self) -> bool:
        """If not, the least total is that of delivering nothing."""
        return bool(self.lost_claim or self.lost_km)

"""Plots of a run. Each draws on the `ax` it is given, or on a new figure, and returns it."""

from .animation import save_animation
from .files import save_plots
from .maps import plot_map
from .phases import time_spent
from .timelines import plot_claim_timeline, plot_courier_timeline
from .trends import plot_delivery_times, plot_fleet_state, plot_service

__all__ = [
    "plot_claim_timeline",
    "plot_courier_timeline",
    "plot_delivery_times",
    "plot_fleet_state",
    "plot_map",
    "plot_service",
    "save_animation",
    "save_plots",
    "time_spent",
]

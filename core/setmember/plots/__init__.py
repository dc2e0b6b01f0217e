"""Pictures of a fit and of its feasible set. Each function returns a matplotlib Figure."""

from setmember.plots.convergence import plot_bounds
from setmember.plots.forecast import plot_forecast
from setmember.plots.prediction import plot_fit
from setmember.plots.responses import plot_bode, plot_step
from setmember.plots.shadow import plot_shadow

__all__ = ["plot_bode", "plot_bounds", "plot_fit", "plot_forecast", "plot_shadow", "plot_step"]

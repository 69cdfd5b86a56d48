"""Where ``Panel`` is imported from by programs that were written for the first release."""

from gb_pixel_env.reports.panel import Panel

__all__ = ["Panel"]

"""What the commands need of this package beyond its public names."""

from exactune.pricing._exports import write_share_plot, write_summary_workbook
from exactune.pricing._presentation import Present

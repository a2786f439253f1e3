"""The raw store: whatever was sent, unchanged."""

from trailwise.sensing.raw.intake import Intake
from trailwise.sensing.raw.submissions import MOST_NESTING, MOST_RECORDS, Submission, check_size

__all__ = ["MOST_NESTING", "MOST_RECORDS", "Intake", "Submission", "check_size"]

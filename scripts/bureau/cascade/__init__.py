"""The one mechanism: ask, judge, and pass on what was not accepted."""

"""The summary of each kind of result. `header` and `remarks` hold what several of them say."""

"""What each family of models needs beyond named parameters and a covariance.

An `Adapter` says where a model keeps its design matrices, what its sample size counts, which of
its parameters cannot be tested, and how to tell that it reached its optimum. Each module holds the
adapters of one family, and `table` maps classes to them. A class that is not in the table is read
by the defaults of `Adapter`.
"""

from tests.models.formula.conftest import engine, trial  # noqa: F401

from tests.pages import opened

__all__ = ["opened"]

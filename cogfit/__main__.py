"""``python -m cogfit``."""

from cogfit.cli import main

if __name__ == "__main__":
    main()

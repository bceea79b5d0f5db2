from contextlib import closing

import pytest

from refcoord.view.database import MEMORY, Database
from refcoord.view.view import View


@pytest.fixture
def view():
    with closing(Database(MEMORY)) as db:
        yield View(db)

import pytest
from campaign_data import add_people


@pytest.fixture
def db(db):
    """With the users ada, bob and cy, and the feeds town and park."""
    add_people(db)
    return db

"""The plain way to take packets in: one ORM object for each point, and one commit for each request.

It checks no token, keeps no raw content, finds no duplicates, and makes no sessions and no aggregates.
"""

import sys
from typing import Annotated

import sqlalchemy as sa
from fastapi import Body, FastAPI, Header
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from trailwise.web import serve


class Model(DeclarativeBase):
    pass


class Point(Model):
    __tablename__ = "points"
    __table_args__ = (sa.Index("by_time", "feed", "time"), sa.Index("by_place", "feed", "lat", "lon"))

    id: Mapped[int] = mapped_column(primary_key=True)
    feed: Mapped[str]
    source: Mapped[str]
    time: Mapped[int] = mapped_column(sa.BigInteger)
    lat: Mapped[float]
    lon: Mapped[float]
    channels: Mapped[dict] = mapped_column(sa.JSON)


def main(url):
    is_sqlite = url.startswith("sqlite")
    engine = sa.create_engine(url, pool_size=20, connect_args={"timeout": 60} if is_sqlite else {})
    with engine.begin() as connection:
        if is_sqlite:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        Model.metadata.create_all(connection)
    app = FastAPI()

    @app.post("/api/v1/packets")
    def packets(
        records: Annotated[list[dict], Body()],
        feed: Annotated[str, Header(alias="meta.feeds")],
        source: Annotated[str, Header(alias="meta.sourceId")],
    ):
        with Session(engine) as session, session.begin():
            for record in records:
                geo = record["channels"].pop("geo")
                place = {"lat": geo["latitude"], "lon": geo["longitude"]}
                session.add(
                    Point(
                        feed=feed,
                        source=source,
                        time=record["timestamp"],
                        channels=record["channels"],
                        **place,
                    )
                )
        return {}

    serve(app, port=0, on_ready=lambda address: print(f"Serving at {address}", file=sys.stderr, flush=True))


if __name__ == "__main__":
    main(sys.argv[1])

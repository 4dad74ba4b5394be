"""What the robots see moving, and how long the links to them take."""

import math
import time
from typing import Any

from veto_common.merged_tracks import CAMERA_SUFFIX, FADE_S, MergedTracks
from veto_common.ros import topics
from veto_msgs import msg
from veto_teleop_vr.features.awareness.messages import LinkDelays, Track, Tracks
from veto_teleop_vr.server.viewer import Viewer

# What the robots see moving, merged into one event.

TRACKS_PERIOD_S = 0.1
PERSON_RADIUS_M = 0.25


def _show_tracks(viewer: Viewer) -> None:
    inbox, merged = viewer.node.inbox(topics.TRACKS), MergedTracks()
    is_showing = False

    def show(news: dict[str, Any]) -> None:
        nonlocal is_showing
        now, discs = time.monotonic(), viewer.robots.discs()
        for source, message in news.items():
            if source.removesuffix(CAMERA_SUFFIX) in discs:
                merged.hear(message, now)
        things, people = merged.current([*discs.values()], now)
        tracks = [Track(*row) for row in things.tolist()] + [
            Track(x, y, vx, vy, PERSON_RADIUS_M, number, heading, (now - seen_at) / FADE_S)
            for number, x, y, vx, vy, heading, seen_at in people
        ]
        if tracks or is_showing:
            # A named stream takes its turn on a thin link, after the driven robot's state.
            viewer.hub.post([Tracks(now, tracks)], name="tracks")
        is_showing = bool(tracks)

    def collect() -> None:
        news = {message.robot: message for message in inbox.drain()}
        if news or is_showing:
            viewer.loop.call_soon_threadsafe(show, news)

    viewer.node.every(TRACKS_PERIOD_S, collect)


# Each operator's round trip, for a recorder.

DELAY_PERIOD_S = 0.5


def _publish_round_trips(viewer: Viewer) -> None:
    publisher, published_at = viewer.node.publisher(topics.DELAYS), -math.inf

    def publish(now: float) -> None:
        nonlocal published_at
        if now - published_at >= DELAY_PERIOD_S and publisher.get_subscription_count():
            published_at = now
            for session in viewer.hub.sessions:
                if seconds := session.outbox.pace.round_trip:
                    kind, who = msg.Delay.ROUND_TRIP, session.operator_id
                    publisher.publish(msg.Delay(kind=kind, subject=who, seconds=seconds))

    viewer.hub.on_heartbeat.append(publish)


# How far away the robots are that run on other machines.

LINK_MEMORY_S = 6.0


def _show_link_delays(viewer: Viewer) -> None:
    machine = viewer.node.setting(
        "machine", "", "Its machine in the lab file, unless that is the hub"
    )
    inbox = viewer.node.inbox(topics.LINK_DELAYS)
    heard: dict[str, tuple[float, float]] = {}

    def show(seconds: dict[str, float]) -> None:
        to_hub = seconds.get(f"machine {machine}", 0.0)
        robots = [name for name in sorted(viewer.robots.discs()) if to_hub or name in seconds]
        delays = [round(to_hub + seconds.get(name, 0.0), 2) for name in robots]
        if robots or viewer.hub.streams.newest((LinkDelays, "links")):
            viewer.hub.post([LinkDelays(robots, delays)], name="links")

    def collect() -> None:
        now = time.monotonic()
        heard.update({delay.subject: (delay.seconds, now) for delay in inbox.drain()})
        if heard:
            fresh = {name: value for name, (value, at) in heard.items() if now - at < LINK_MEMORY_S}
            viewer.loop.call_soon_threadsafe(show, fresh)

    viewer.node.every(DELAY_PERIOD_S, collect)


def install(viewer: Viewer) -> None:
    _show_tracks(viewer)
    _publish_round_trips(viewer)
    _show_link_delays(viewer)

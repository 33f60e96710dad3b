"""A site of 50 gateways and 10,000 people, and twelve emulated R503s at their real speed.

PostgreSQL, every gateway and a relay on each gateway's connection share this one machine, and the
gateways share one interpreter. Their stores are in memory, since real ones do not share a disk.
"""

import asyncio
import logging
import os
import shutil
import statistics
import tempfile
import threading
import time
from contextlib import AsyncExitStack, ExitStack, closing
from pathlib import Path
from uuid import uuid4

import msgspec

from devices.ef01.emulator import R503, Ef01Emulator
from inkridge.admin.enrolling import Subject, store_enrolment
from inkridge.admin.people import new_person
from inkridge.admin.verbs import Call, Standing
from inkridge.site.follower import Follower
from inkridge.site.invitation import Invitation
from inkridge.site.register import HEARTBEAT_SECONDS, Report
from inkridge.store.encoding import encode_sample
from inkridge.store.records import Enrolment, Person, Samples
from tests.mosquitto import Mosquitto
from tests.rig import until
from tests.site.campus import Campus, module_door
from tests.site.postgres import Postgres

GATEWAYS, PEOPLE, SENSORS = 50, 10_000, 12
TRIES, AUDIT_RECORDS, BATCH = 7, 5000, 500


def say(what, figure):
    print(f"{what:58} {figure}", flush=True)


def spread(seconds):
    return f"median {statistics.median(seconds):.2f} s, worst {max(seconds):.2f} s"


def server_processes(postgres):
    pid = postgres.process.pid
    return [pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def server_cpu(postgres):
    """Seconds so far, of the processes that are still there."""
    texts = (Path(f"/proc/{pid}/schedstat").read_text() for pid in server_processes(postgres))
    return sum(int(text.split()[0]) for text in texts) / 1e9


def connection_megabytes(campus):
    pids = campus.sql("SELECT pid FROM pg_stat_activity WHERE application_name = 'inkridge'")
    texts = (Path(f"/proc/{pid}/status").read_text() for (pid,) in pids)
    return statistics.median(int(text.split("RssAnon:")[1].split()[0]) for text in texts) / 1024


def wait_for_all(cores, has_it):
    for core in cores:
        while not has_it(core):
            time.sleep(0.005)


def enroll(core, count, template, samples):
    records, templates = [], {}
    for _ in range(count):
        person = new_person(core.directory, str(uuid4()))
        enrolment = Enrolment(
            id=str(uuid4()), person=person.id, modality="fingerprint", created_at=time.time()
        )
        records += [person, Samples(id=enrolment.id, encoded=samples), enrolment]
        templates[enrolment.id] = template
    with core.editing:
        core.commit("benchmark", "enrolment.add", records, templates=templates)
    return enrolment


def populate(campus):
    """Everyone has a real template of six touches. Joining reads no samples, so they have none."""
    with campus.found(campus.lone("office")).core() as core:
        gallery = core.gallery("fingerprint")
        finger = gallery.modality
        touches = [finger.synthesise(1, n) for n in range(finger.guided_references)]
        template = msgspec.msgpack.encode(gallery.build([finger.extract(t) for t in touches]))
        samples = tuple(map(encode_sample, touches))
        for _ in range(PEOPLE // BATCH):
            enroll(core, BATCH, template, ())
    say("a finger's template", f"{len(template) / 1000:.0f} kB")
    say("its samples", f"{sum(map(len, samples)) / 1000:.0f} kB")
    return template, samples


def measure_joining(campus):
    box = campus.lone("g1")
    invitation = campus.invitation(box, may_edit=False)
    began, cpu = time.monotonic(), time.process_time()
    assert box.join(invitation)["enrolments"] == PEOPLE
    took = f"{time.monotonic() - began:.1f} s, {time.process_time() - cpu:.1f} s of CPU"
    say(f"joining a site of {PEOPLE:,} people", took)
    with box.core() as core:
        cpu = time.process_time()
        core.gallery("fingerprint").load_all()
        say("loading their templates at start", f"{time.process_time() - cpu:.1f} s of CPU")
        # The other gateways start from this store, and fifty sets of templates would fill a disk.
        core.store.belongings.forget_all("template")
        core.store.database.copy_to(campus.folder / "seed")
    return box


def seeded(campus, office, joined, name):
    box = campus.lone(name)
    shutil.copy(campus.folder / "seed", box.home.database)
    shutil.copy(joined.home.master_key, box.home.master_key)
    box.join(
        msgspec.convert(office.call("gateways.invite", gateway=name, may_edit=True), Invitation)
    )
    return box


def follow(stack, core):
    follower = stack.enter_context(closing(Follower(core.site, lambda: Report(is_running=True))))
    thread = threading.Thread(target=follower.run)
    thread.start()
    stack.callback(thread.join)
    stack.callback(follower.stop)


def measure_site(campus):
    template, samples = populate(campus)
    joined, postgres = measure_joining(campus), campus.postgres
    with ExitStack() as stack:
        office = stack.enter_context(campus.first.core())
        boxes = [joined, *(seeded(campus, office, joined, f"g{n}") for n in range(2, GATEWAYS))]
        cores = [office, *(stack.enter_context(box.core()) for box in boxes)]
        for core in cores:
            follow(stack, core)
        wait_for_all(cores, lambda core: not core.site.trail.waiting)
        time.sleep(HEARTBEAT_SECONDS)

        cpu = server_cpu(postgres)
        time.sleep(2 * HEARTBEAT_SECONDS)
        beat = (server_cpu(postgres) - cpu) / (2 * GATEWAYS)
        say("server CPU for one gateway's heartbeat", f"{beat * 1000:.2f} ms")
        say("server memory for one gateway", f"{connection_megabytes(campus):.1f} MB")

        def revoke():
            person = next(each for each in office.directory.all(Person) if each.enabled)
            office.call("people.disable", person=person.id)
            wait_for_all(cores, lambda core: not core.directory.get(Person, person.id).enabled)

        def enroll_one():
            enrolment = enroll(office, 1, template, samples)
            wait_for_all(cores, lambda core: core.directory.get(Enrolment, enrolment.id))

        for name, change in (("a revocation", revoke), ("an enrolment", enroll_one)):
            seconds, cpu, own = [], server_cpu(postgres), time.process_time()
            for _ in range(TRIES):
                began = time.monotonic()
                change()
                seconds.append(time.monotonic() - began)
                time.sleep(0.5)
            each = (server_cpu(postgres) - cpu) / (TRIES * GATEWAYS)
            say(f"{name} on all {GATEWAYS} gateways", spread(seconds))
            own = (time.process_time() - own) / (TRIES * GATEWAYS)
            say("  CPU for each: server, gateway", f"{each * 1000:.2f} ms, {own * 1000:.2f} ms")
        say("load average", f"{os.getloadavg()[0]:.1f}")
        measure_audit(campus, office)


def measure_audit(campus, core):
    size = "SELECT pg_total_relation_size('audit')"
    [(before,)], cpu = campus.sql(size), server_cpu(campus.postgres)
    scores = [{"modality": "fingerprint", "score": 35.1234, "threshold": 16.1234}]
    with core.lock, core.store.database.transaction():
        for number in range(AUDIT_RECORDS):
            facts = {"door": "office", "person": str(uuid4()), "decision": str(uuid4())}
            core.audit("decision", "granted", "match", sequence=number, scores=scores, **facts)
    wait_for_all([core], lambda core: not core.site.trail.waiting)
    each = (server_cpu(campus.postgres) - cpu) / AUDIT_RECORDS
    [(after,)] = campus.sql(size)
    say("server CPU for an audit record, in a backlog", f"{each * 1000:.2f} ms")
    say("its size, with indexes", f"{(after - before) / AUDIT_RECORDS:.0f} bytes")


async def measure_sensors(campus):
    sensors = [Ef01Emulator(campus.folder / f"d{n}") for n in range(SENSORS)]
    boxes = [campus.found(campus.lone("s0", tables=module_door(sensors[0])))]
    boxes += [campus.add(f"s{n}", tables=module_door(sensors[n])) for n in range(1, SENSORS)]
    async with AsyncExitStack() as stack:
        for sensor in sensors:
            await stack.enter_async_context(sensor)
        rigs = [await stack.enter_async_context(box.running()) for box in boxes]
        drivers = [driver for rig in rigs for driver in rig.gateway.sensors.drivers.values()]
        await until(lambda: all(driver.report for driver in drivers))
        desk, filled, emptied = rigs[0], [], []
        call = Call(desk.core, "benchmark", Standing.OWNER, desk.gateway)
        subject = Subject(person="someone", modality="fingerprint")
        for _ in range(TRIES):
            made, began = (
                {drivers[0].report.model: os.urandom(R503.template_size)},
                time.monotonic(),
            )
            storing = asyncio.create_task(
                asyncio.to_thread(store_enrolment, call, subject, [], [], made)
            )
            await until(lambda: all(driver.report.held for driver in drivers))
            filled.append(time.monotonic() - began)
            await storing
            began = time.monotonic()
            await desk.call("people.erase", person="someone")
            await until(lambda: not any(driver.report.held for driver in drivers))
            emptied.append(time.monotonic() - began)
    say(f"an enrolment written to {SENSORS} R503s and read back", spread(filled))
    say("an erasure from all of their slots", spread(emptied))


def main():
    logging.disable(logging.ERROR)
    say("load average at the start", f"{os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as name, Postgres(durable=True) as postgres:
        folder = Path(name)
        with Mosquitto(folder) as broker:
            with closing(Campus(postgres, broker, folder)) as campus:
                asyncio.run(measure_sensors(campus))
            with closing(Campus(postgres, broker, folder)) as campus:
                measure_site(campus)


if __name__ == "__main__":
    main()

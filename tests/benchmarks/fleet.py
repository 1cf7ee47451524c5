"""A fleet of real publishers on one Mosquitto, on loopback: `make fleet`, for docs/performance.md.

The gateways are threads of this process. Their results are real ones, of a simulated machine.
"""

import argparse
import logging
import re
import resource
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from edge.analyser import Analyser
from edge.outputs.mqtt.publisher import MqttOutput
from edge.settings import MqttSettings, SensorSettings
from tests.broker import Broker, wait_until
from tests.processes import edge_diag, json_lines
from tests.signals import RPM, vibration, write_wav

SENSORS = ("motor-de", "motor-nde", "pump-de", "pump-nde")
ALARMS = "edge-diag/+/+/alarm"
OUTAGE_S = 2
PATIENCE_S = 300
PUBLISH_AND_RECEIPT_BYTES = 8 + 4  # MQTT 5 at QoS 1, beside the topic and the payload.


class Fleet:
    def __init__(self, count, broker, folder):
        analyser = Analyser(SensorSettings(rpm=RPM, bearing="6205", unit="g", iso_class="large-flexible"))
        self.healthy, self.fault = (
            replace(analyser.diagnose(Path(write_wav(folder / "a.wav", vibration(4, faults)))), file=None)
            for faults in ([], ["outer"])
        )
        self.sent, self.last = set(), {}
        self.outputs = {
            name: MqttOutput(MqttSettings(broker.url), name, SENSORS, folder / name, {}, print)
            for name in (f"cell-{number:04}" for number in range(count))
        }

    def alarm(self, result, sensors=SENSORS):
        for gateway, output in self.outputs.items():
            for sensor in sensors:
                stamped = replace(result, id=f"7f3a9c01-{len(self.sent)}", gateway=gateway, sensor=sensor)
                output.emit(stamped, alarm=True)
                self.sent.add(stamped.id)
                self.last[gateway, sensor] = stamped.id

    def settle(self):
        def settled():
            time.sleep(0.5)
            return all(output.connected and not len(output.outbox) for output in self.outputs.values())

        for _ in range(2):  # A gateway that has just connected may yet find that an alarm was forgotten.
            wait_until(settled, "the fleet to deliver", PATIENCE_S)

    def close(self):
        with ThreadPoolExecutor(50) as pool:
            list(pool.map(MqttOutput.close, self.outputs.values()))


def restart(broker, fleet, seen):
    """Alarms are in flight as the broker stops, and more come while it is down."""
    fleet.alarm(fleet.healthy)
    fleet.settle()
    fleet.alarm(fleet.fault, SENSORS[:1])
    broker.stop()
    stopped_s = time.monotonic()
    fleet.alarm(fleet.fault, SENSORS[1:2])
    time.sleep(max(0, stopped_s + OUTAGE_S - time.monotonic()))
    down_s = time.monotonic() - stopped_s
    broker.start()
    fleet.settle()
    seen.publish("edge-diag/end/end/alarm", '{"id": "end"}')
    received = wait_until(lambda: time.sleep(1) or ("end" in (ids := ids_of(seen)) and ids), "the end")
    lost, repeats = len(fleet.sent - set(received)), len(received) - len(set(received))
    print(f"Restart, {down_s:.0f} s down: {lost} of {len(fleet.sent)} alarms lost, {repeats} repeated")
    seconds = Counter(map(int, re.findall(r"^(\d+): New client connected .* as edgediag", broker.log, re.M)))
    print(
        f"Reconnected over {max(seconds) - min(seconds) + 1} s, at most {max(seconds.values())} in a second"
    )
    assert not lost
    assert max(seconds.values()) < len(fleet.outputs) / 3


def ids_of(seen):
    return [message.json["id"] for message in seen.messages()]


def crash(broker, fleet):
    """The broker comes back with what it saved at its last clean stop, and with its default queue limit."""
    fleet.alarm(fleet.fault, SENSORS[2:3])
    fleet.settle()
    broker.kill()
    config = broker.folder / "mosquitto.conf"
    config.write_text(config.read_text().replace("max_queued_messages 0\n", ""))
    time.sleep(OUTAGE_S)
    broker.start()
    fleet.settle()


def status(broker, fleet):
    gone = list(fleet.outputs)[::100]
    for gateway in gone:
        fleet.outputs[gateway].close()
    before, started_s = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    shown = edge_diag("status", "--mqtt", broker.url, "--json").stdout
    wall_s, after = time.monotonic() - started_s, resource.getrusage(resource.RUSAGE_CHILDREN)
    rows, cpu_s = json_lines(shown), after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    right = sum(
        row["state"] == "offline"
        if row["gateway"] in gone
        else row["id"] == fleet.last[row["gateway"], row["sensor"]]
        for row in rows
    )
    print(
        f"status after a crash: {right} of {len(fleet.last)} right, in {wall_s:.1f} s ({cpu_s:.1f} s of CPU)"
    )
    assert right == len(rows) == len(fleet.last)


def traffic(fleet):
    topic = f"edge-diag/cell-0000/{SENSORS[0]}/result"
    for result in (fleet.healthy, fleet.fault):
        size = len(topic) + len(result.to_json().encode()) + PUBLISH_AND_RECEIPT_BYTES
        print(f"A {result.verdict.state} result: {size} bytes of MQTT")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gateways", type=int, default=1000)
    count = parser.parse_args().gateways
    logging.disable(logging.WARNING)
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with ExitStack() as stack:
        # In memory, as one disk would otherwise take the flushes of a thousand cards.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm")))
        broker = stack.enter_context(Broker(folder / "broker"))
        seen = stack.enter_context(broker.subscriber(ALARMS))  # First: paho cannot wait on a high descriptor.
        fleet = Fleet(count, broker, folder)
        stack.callback(fleet.close)
        print(f"{count} gateways of {len(SENSORS)} sensors")
        traffic(fleet)
        restart(broker, fleet, seen)
        seen.close()
        crash(broker, fleet)
        print(f"Mosquitto's memory: {broker.memory_mb:.0f} MB")
        status(broker, fleet)


if __name__ == "__main__":
    main()

"""A whole terminal: it asks for one person to be verified at one pad, and prints the decision.

Only aiomqtt is needed. It exits with 0 on a grant, 1 on a denial and 2 on an error.

    export TERMINAL_KEY=$(inkridge keys show terminal desk) MQTT_PASSWORD=...
    python terminal.py guest-1
"""

import argparse
import asyncio
import hmac
import json
import os
import sys
import time
import uuid

import aiomqtt

KEY = bytes.fromhex(os.environ["TERMINAL_KEY"])
MARK = b',"hmac":"'


def tag(covered: bytes) -> bytes:
    return hmac.new(KEY, covered, "sha256").hexdigest().encode()


def is_authentic(payload: bytes) -> bool:
    covered, _, tags = payload.removesuffix(b'"}').rpartition(MARK)
    return any(hmac.compare_digest(each, tag(covered)) for each in tags.split(b","))


async def verify(options: argparse.Namespace) -> int:
    base, transaction = f"inkridge/{options.gateway}", str(uuid.uuid4())
    request = {
        "terminal": options.terminal,
        "verb": "claim",
        "transaction": transaction,
        "expires_at": time.time() + 10,
        "data": {"person": options.person, "device": options.device, "seconds": 60},
    }
    covered = json.dumps(request).encode().removesuffix(b"}")
    login = {"username": options.username, "password": os.environ.get("MQTT_PASSWORD")}
    async with aiomqtt.Client(options.host, options.port, **login) as client, asyncio.timeout(90):
        await client.subscribe(f"{base}/response/claim", qos=1)
        await client.subscribe(f"{base}/terminal/{options.terminal}/decision", qos=1)
        await client.publish(f"{base}/request/claim", covered + MARK + tag(covered) + b'"}', qos=1)
        async for message in client.messages:
            answer = json.loads(message.payload) if is_authentic(message.payload) else {}
            if answer.get("transaction") != transaction:
                continue
            if answer.get("status") == "error":
                print(answer["error"], file=sys.stderr)
                return 2
            if answer.get("status") == "ok":
                print("Please sign.", flush=True)
            elif "result" in answer and time.time() <= answer["expires_at"]:
                print(f"{answer['result']} ({answer['reason']})")
                return 0 if answer["result"] == "granted" else 1
    return 2


parser = argparse.ArgumentParser()
parser.add_argument("person")
parser.add_argument("--device", default="pad")
parser.add_argument("--terminal", default="desk")
parser.add_argument("--gateway", default="gateway")
parser.add_argument("--host", default="127.0.0.1")
parser.add_argument("--port", type=int, default=18830)
parser.add_argument("--username", default="inkridge")
try:
    sys.exit(asyncio.run(verify(parser.parse_args())))
except aiomqtt.MqttError as error:
    parser.exit(2, f"the broker: {error}\n")
except TimeoutError:
    parser.exit(2, "no signed answer came: check the gateway, the names and TERMINAL_KEY\n")

# SPDX-License-Identifier: GPL-2.0
"""Uses every operation of the netlink family through the kernel's ynl library. Runs on the board."""
import json
import subprocess

from lib import NlError, YnlFamily


def connect():
    return YnlFamily("profcollect.yaml", schema="")


ynl = connect()
listener = connect()
listener.ntf_subscribe("events")

window = ynl.do("trace", {})["window"]
listener.check_ntf()
assert [n["msg"] for n in listener.async_msg_queue] == [{"window": window}]

# ynl refuses an attribute that the specification lacks. The helper must read the same values.
subprocess.run(["profcollectctl", "filter", "/bin/"], check=True)
status = ynl.do("status", {})
ours = json.loads(subprocess.check_output(["profcollectctl", "status", "--json"]))
assert (status["state"], status["provider"]) == (ours["state"], ours["provider"])
assert (status["filter-text"], status["exec-hold"]) == ("/bin/", ours["exec_hold"])
assert status["ring-used"] == ours["ring"]["bytes"]
assert status["ring-readable"] - status["ring-first"] == ours["ring"]["records"]
assert status["event"] == ["cpu-cycles", "cpu-clock"]
assert status["cpu"] == [{key: cpu[key] for key in ("cpu", "name", "sink")} for cpu in ours["cpus"]]
assert status["sink"] == [{"name": "tmc_etr0", "buffer-size": 4 << 20}]

fragments = ynl.dump("read", {"seq": status["ring-first"]})
assert sum(len(fragment["data"]) for fragment in fragments) == status["ring-used"]
ynl.do("ack", {"instance": status["instance"], "seq": fragments[-1]["seq"]})
ynl.do("set-filter", {})
status = ynl.do("status", {})
assert status["ring-used"] == 0 and "filter-text" not in status

settings = {"period": 100, "provider": "sampling", "frequency": 1000, "pid": 1}
assert ynl.do("record-start", settings)["seq"] == status["ring-next"]
assert ynl.do("status", {})["recording"]
assert ynl.do("record-stop", {})["seq"] == ynl.do("status", {})["ring-next"]
try:
    ynl.do("record-start", {"period": 9})
    raise AssertionError("a period below the specification's minimum was accepted")
except NlError as error:
    assert error.nl_msg.extack["bad-attr"] == ".period", error

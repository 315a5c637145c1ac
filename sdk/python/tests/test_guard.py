import asyncio
import dataclasses
import os
import signal
import subprocess
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
from conftest import POLICY, TOKEN, Shop

from pawl import Guard, GuardError, NoEffect, Refusal, Withheld


def wrapped(shop):
    refund = shop.guard.wrap("process_refund", shop.process_refund)
    return shop.guard.wrap("get_order", shop.get_order), lambda *args: refund(*args, why="")


def decision_of(function, *args):
    with pytest.raises(Refusal) as refusal:
        function(*args)
    return refusal.value.decision


def reaches(pid, wanted):
    """Waits until a process is in a state: T for stopped, and Z for ended."""
    for _ in range(1000):
        try:
            state = Path(f"/proc/{pid}/stat").read_text().split(") ")[1][0]
        except OSError:
            state = "Z"
        if state == wanted:
            return
        time.sleep(0.01)
    pytest.fail(f"the guard is not in the state {wanted}")


def test_a_refusal_is_data_and_amounts_keep_their_digits(shop):
    look_up, refund = wrapped(shop)
    look_up("small")
    refund("small", Decimal("100.000000000000000001"))
    decision = decision_of(refund, "small", 20)
    assert (decision.verdict, decision.rules[0].id) == ("deny", "within-total")
    assert decision.budgets[0].remaining == Decimal("19.999999999999999999")


@pytest.mark.parametrize("amount", [float("nan"), float("inf"), Decimal("NaN")])
def test_what_is_no_number_is_refused(shop, amount):
    assert "is not an amount" in decision_of(wrapped(shop)[1], "A1", amount).reason


def test_a_rewrite_reaches_every_kind_of_parameter_in_its_own_type(shop):
    @dataclasses.dataclass(frozen=True)
    class Voucher:
        to: str
        amount: Decimal
        day: date

    def wrap(tool):
        return shop.guard.wrap("send_voucher", tool)

    shop.guard.heard("I am ada.")
    today = date(2026, 3, 1)
    assert wrap(lambda v: v)(Voucher("ada", Decimal(50), today)) == Voucher("ada", 20, today)
    assert repr(wrap(lambda to, amount=50.5: amount)("ada")) == "20.0"
    assert wrap(lambda to, /, **more: more)("ada", amount=50) == {"amount": 20}
    assert wrap(lambda **all: all)(to="ada", amount=50) == {"to": "ada", "amount": 20}


def test_an_error_is_redacted_and_only_no_effect_gives_the_amount_back(shop):
    look_up, refund = wrapped(shop)
    assert look_up("small")["note"] == "[pawl:redacted:github-token]"
    with pytest.raises(NoEffect):
        refund("small", 13)
    with pytest.raises(RuntimeError, match="hung up") as failure:
        refund("small", 66)
    assert TOKEN not in "".join(traceback.format_exception(failure.value))
    assert decision_of(refund, "small", 55).budgets[0].spent == 66


def test_async_calls_keep_their_own_sessions(shop):
    async def get_order(order_id):
        return shop.get_order(order_id)

    async def pay(order_id, amount):
        return shop.process_refund(order_id, amount, "")

    async def converse(name, order_id):
        with shop.guard.session(name):
            await shop.guard.wrap("get_order", get_order)(order_id)
            return await shop.guard.wrap("process_refund", lambda **a: pay(**a))(
                order_id="A1", amount=5
            )

    async def both():
        return await asyncio.gather(converse("a", "A1"), converse("b", "B"), return_exceptions=True)

    paid, refused = asyncio.run(both())
    assert paid == "Refunded 5 of A1." and isinstance(refused, Refusal)


def test_a_caller_waits_for_an_answer(shop):
    look_up, refund = wrapped(shop)
    look_up("gift")
    request = decision_of(refund, "gift", 200).approval
    assert request.asked_at < request.expires_at
    with pytest.raises(TimeoutError):
        shop.guard.wait(request.id, timeout=0.01)
    threading.Timer(0.05, shop.guard.approve, [request.id, "manager", "Fine"]).start()
    assert shop.guard.wait(request.id).note == "Fine"
    assert asyncio.run(shop.guard.wait_async(request.id)).state == "approved"
    refund("gift", 200)
    assert decision_of(refund, "gift", 200).verdict == "ask"


def test_a_dead_guard_is_started_again_and_has_forgotten_nothing(shop):
    look_up, refund = wrapped(shop)
    look_up("small")
    refund("small", 100)
    os.kill(shop.pid(), signal.SIGKILL)
    decision_of(refund, "small", 100)  # which may meet the dead one
    assert decision_of(refund, "small", 100).rules[0].id == "within-total"
    refund("small", 20)


def test_a_hung_guard_refuses_even_a_call_that_overfills_the_pipe(tmp_path):
    shop = Shop(tmp_path, timeout=3)
    look_up, hung = wrapped(shop)[0], shop.pid()
    os.kill(hung, signal.SIGSTOP)
    reaches(hung, "T")
    assert "did not answer within 3 s" in decision_of(look_up, "x" * 1_000_000).reason
    reaches(hung, "Z")
    look_up("A1")
    shop.guard.close()
    reaches(shop.pid(), "Z")
    assert "closed" in decision_of(look_up, "A1").reason


def test_a_call_or_a_result_past_the_limit_of_size_is_stopped_and_the_guard_goes_on(shop):
    look_up, huge = wrapped(shop)[0], "x" * (64 << 20)
    assert "larger than 64 MiB" in decision_of(look_up, huge).reason
    with pytest.raises(Withheld):
        shop.guard.wrap("look", lambda: huge)()
    look_up("A1")


def test_with_a_damaged_ledger_nothing_is_paid(tmp_path):
    shop = Shop(tmp_path)
    look_up, refund = wrapped(shop)
    look_up("small")
    (tmp_path / "ledger.db").write_text("")
    assert "is damaged" in decision_of(refund, "small", 100).reason
    shop.guard.close()


def test_a_result_that_cannot_be_checked_is_withheld(shop):
    with pytest.raises(Withheld):
        shop.guard.wrap("look", lambda: shop.kill_for_good() or TOKEN)()


@pytest.mark.parametrize("ending", ["", "os.kill(os.getpid(), 9)"])
def test_the_guard_neither_keeps_its_parent_alive_nor_outlives_it(shop, ending):
    options = {"policy": "", "state": str(shop.folder), "program": str(shop.program)}
    code = f"import os, pawl; guard = pawl.Guard.open(**{options}); {ending}"
    before = shop.pid()
    subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[1] / "src", check=False)
    assert shop.pid() != before
    reaches(shop.pid(), "Z")


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_200_refunds_from_forked_workers_never_pass_the_orders_total(shop):
    look_up, refund = wrapped(shop)
    look_up("small")
    workers = []
    for _ in range(4):
        if (worker := os.fork()) == 0:
            with ThreadPoolExecutor(10) as threads:
                for _ in range(50):
                    threads.submit(refund, "small", 7)
            os._exit(len(shop.paid))
        workers.append(worker)
    assert sum(os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1]) for worker in workers) == 17
    assert decision_of(refund, "small", 7).budgets[0].spent == 119


def test_bad_options_fail_at_once_and_name_the_cause(tmp_path):
    for options, cause in [
        ({}, "exactly one of policy, project and url"),
        ({"policy": "[[limit]]\nmaxx = 1", "state": tmp_path}, "maxx"),
        ({"url": "http://pawl.example.com", "token": "x"}, "use https"),
        ({"policy": POLICY, "program": tmp_path / "missing"}, "could not be started"),
    ]:
        with pytest.raises(GuardError, match=cause):
            Guard.open(**options)

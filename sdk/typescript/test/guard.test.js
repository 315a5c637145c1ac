import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Guard, Refusal, Withheld } from "pawl";
import { openShop, policy, token } from "./shop.js";

function wrapped({ tools }, guard) {
  const refund = guard.wrap("process_refund", tools.process_refund.run);
  const lookUp = guard.wrap("get_order", tools.get_order.run);
  return { lookUp: (order_id) => lookUp({ order_id }), refund: (order_id, amount) => refund({ order_id, amount }) };
}

async function open(t, options) {
  const shop = await openShop(t, options);
  return { ...shop, ...wrapped(shop, shop.guard) };
}

async function decisionOf(call) {
  const refusal = await call.then(assert.fail, (error) => error);
  assert.ok(refusal instanceof Refusal, refusal);
  return refusal.decision;
}

/** Waits until a process is in a state: T for stopped, and Z for ended. */
async function reaches(pid, wanted) {
  const state = () =>
    readFile(`/proc/${pid}/stat`, "utf8").then(
      (stat) => stat.split(") ")[1][0],
      () => "Z",
    );
  for (let i = 0; (await state()) !== wanted; i++) {
    assert.ok(i < 1000, `the guard is not in the state ${wanted}`);
    await sleep(10);
  }
}

const gone = (pid) => reaches(pid, "Z");

test("a refusal is data", async (t) => {
  const { lookUp, refund } = await open(t);
  await lookUp("small");
  await refund("small", 100.1);
  const { version, verdict, rules, budgets } = await decisionOf(refund("small", 20));
  assert.deepEqual([version, verdict, rules[0].id, budgets[0].remaining], [1, "deny", "within-total", "19.9"]);
});

test("amounts keep their digits, and NaN is refused", async (t) => {
  const limit = '[[limit]]\nid = "cap"\ntool = "pay"\nfield = "amount"\nmax = 9007199254740992\n';
  const { guard } = await open(t, { policy: limit });
  const pay = guard.wrap("pay", ({ amount }) => amount);
  assert.equal(await pay({ amount: 9007199254740992n }), 9007199254740992n);
  assert.match((await decisionOf(pay({ amount: 9007199254740993n }))).reason, /9007199254740993/);
  for (const amount of [Number.NaN, Number.POSITIVE_INFINITY]) {
    assert.match((await decisionOf(pay({ amount }))).reason, /is not an amount/);
  }
});

test("a redaction leaves the rest of a result as it was", async (t) => {
  const { guard } = await open(t);
  const at = new Date();
  const look = guard.wrap("look", () => ({ at, id: 2n ** 70n, rate: Number.NaN, log: Buffer.from(token) }));
  const log = Buffer.from("[pawl:redacted:github-token]");
  assert.deepEqual(await look(), { at, id: 2n ** 70n, rate: Number.NaN, log });
});

test("an error is redacted, and only NoEffect gives the amount back", async (t) => {
  const { lookUp, refund, paid, dir } = await open(t);
  await lookUp("small");
  await assert.rejects(refund("small", 13), { name: "NoEffect" });
  await assert.rejects(refund("small", 66), (error) => /hung up/.test(error.message) && !error.stack.includes(token));
  assert.equal((await decisionOf(refund("small", 55))).budgets[0].spent, "66");
  assert.deepEqual(paid, [66]);
  const files = readdirSync(join(dir, "audit")).filter((name) => name.endsWith(".jsonl"));
  const trail = files.map((name) => readFileSync(join(dir, "audit", name), "utf8")).join("");
  assert.ok(trail.includes("hung up") && !trail.includes(token));
});

test("a caller waits for an answer while other calls go on", async (t) => {
  const { guard, lookUp, refund, paid } = await open(t);
  await lookUp("gift");
  const { approval } = await decisionOf(refund("gift", 200));
  await assert.rejects(guard.wait(approval.id, { signal: AbortSignal.timeout(1) }), { name: "TimeoutError" });
  const waiting = guard.wait(approval.id);
  await lookUp("A1");
  await guard.approve(approval.id, "manager", "Fine");
  assert.equal((await waiting).note, "Fine");
  await refund("gift", 200);
  assert.equal((await decisionOf(refund("gift", 200))).verdict, "ask");
  assert.deepEqual(paid, [200]);
});

test("a dead guard is started again, and has forgotten nothing", async (t) => {
  const { lookUp, refund, paid, pid } = await open(t);
  await lookUp("small");
  await refund("small", 100);
  process.kill(pid(), "SIGKILL");
  await decisionOf(refund("small", 100)); // which may meet the dead one
  assert.equal((await decisionOf(refund("small", 100))).rules[0].id, "within-total");
  await refund("small", 20);
  assert.deepEqual(paid, [100, 20]);
});

test("a hung guard refuses the call, and is replaced", async (t) => {
  const { lookUp, pid } = await open(t, { timeout: 3000 });
  const hung = pid();
  process.kill(hung, "SIGSTOP");
  await reaches(hung, "T");
  assert.match((await decisionOf(lookUp("A1"))).reason, /did not answer within 3000 ms/);
  await gone(hung);
  await lookUp("A1");
});

test("a result that cannot be checked is withheld", async (t) => {
  const { guard, killForGood } = await open(t);
  assert.throws(() => guard.wrap("look", async function* () {}), /a generator/);
  await assert.rejects(guard.wrap("look", () => killForGood() ?? token)(), Withheld);
});

test("a call or a result past the limit of size is stopped, and the guard goes on", async (t) => {
  const { guard, lookUp } = await open(t);
  const huge = "x".repeat(64 << 20);
  assert.match((await decisionOf(lookUp(huge))).reason, /larger than 64 MiB/);
  await assert.rejects(guard.wrap("look", () => huge)(), Withheld);
  await lookUp("A1");
});

test("with a damaged ledger nothing is paid", async (t) => {
  const { lookUp, refund, paid, dir } = await open(t);
  await lookUp("small");
  writeFileSync(join(dir, "ledger.db"), "");
  assert.match((await decisionOf(refund("small", 100))).reason, /is damaged/);
  assert.deepEqual(paid, []);
});

test("a closed guard refuses every call", async (t) => {
  const { guard, lookUp, pid } = await open(t);
  await guard.close();
  await gone(pid());
  assert.match((await decisionOf(lookUp("A1"))).reason, /closed/);
});

test("the guard neither keeps its parent alive nor outlives it", async (t) => {
  const { dir, pid } = await open(t);
  for (const ending of ["", 'process.kill(process.pid, "SIGKILL")']) {
    const options = JSON.stringify({ policy, state: dir, program: join(dir, "pawl") });
    const code = `import { Guard } from "pawl"; await Guard.open(${options}); ${ending}`;
    const before = pid();
    await once(spawn(process.execPath, ["--input-type=module", "-e", code], { cwd: import.meta.dirname }), "exit");
    assert.notEqual(pid(), before);
    await gone(pid());
  }
});

test("200 refunds at once from four guards never pass the order's total", async (t) => {
  const shop = await open(t);
  const guards = await Promise.all([1, 2, 3, 4].map(() => Guard.open({ policy, state: shop.dir, timeout: 120_000 })));
  const clients = guards.map((guard) => wrapped(shop, guard));
  await shop.lookUp("small");
  await Promise.allSettled(Array.from({ length: 200 }, (_, i) => clients[i % 4].refund("small", 7)));
  await Promise.all(guards.map((guard) => guard.close()));
  assert.equal(shop.paid.length, 17);
});

test("bad options fail at once, and name the cause", async (t) => {
  const { dir } = await open(t);
  for (const [options, cause] of [
    [{}, /exactly one of policy, project and url/],
    [{ policy: "[[limit]]\nmaxx = 1", state: dir }, /maxx/],
    [{ policy: join(dir, "missing.toml") }, /missing.toml: no such file/],
    [{ project: join(dir, "missing") }, /is not a folder/],
    [{ url: "http://pawl.example.com", token: "x" }, /use https/],
    [{ url: "https://pawl.example.com" }, /needs a token/],
    [{ policy, program: join(dir, "missing") }, /could not be started/],
  ]) {
    await assert.rejects(Guard.open(options), cause);
  }
});

test("a project's guard has the project's policy", async (t) => {
  const shop = await open(t);
  writeFileSync(join(shop.dir, "pawl.toml"), policy);
  const guard = await Guard.open({ project: shop.dir, state: shop.dir });
  t.after(() => guard.close());
  assert.equal((await decisionOf(wrapped(shop, guard).refund("A1", 750))).rules[0].id, "refund-cap");
});

test("a team's server judges, its approver answers, and without it nothing is paid", async (t) => {
  const shop = await open(t);
  const probe = createServer();
  await once(probe.listen(0, "127.0.0.1"), "listening");
  const address = `127.0.0.1:${probe.address().port}`;
  await once(probe.close(), "close");
  writeFileSync(join(shop.dir, "team.toml"), policy);
  const inShop = { cwd: shop.dir, env: { HOME: shop.dir }, encoding: "utf8", stdio: "pipe" };
  const connect = async (...args) => {
    const token = execFileSync(process.env.PAWL_PROGRAM, ["serve", "token", "add", ...args], inShop);
    const guard = await Guard.open({ url: `http://${address}`, token });
    t.after(() => guard.close());
    return guard;
  };
  const [bot, manager] = [await connect("bot"), await connect("manager", "--role", "approver")];
  const server = spawn(process.env.PAWL_PROGRAM, ["serve", "--policy", "team.toml", "--listen", address], inShop);
  t.after(() => server.kill());
  const { lookUp, refund } = wrapped(shop, bot);
  for (let i = 0; ; i++) {
    const answer = await lookUp("gift").catch((error) => error);
    if (!(answer instanceof Error)) {
      break;
    }
    assert.ok(i < 500 && /cannot be reached/.test(answer.message), answer);
    await sleep(20);
  }

  assert.equal((await decisionOf(refund("gift", 750))).rules[0].id, "refund-cap");
  const { approval } = await decisionOf(refund("gift", 200));
  await assert.rejects(bot.approve(approval.id, "bot"), /approver/);
  await manager.approve(approval.id, "manager");
  assert.equal((await bot.wait(approval.id)).by, "manager");
  await refund("gift", 200);
  server.kill("SIGKILL");
  await once(server, "exit");
  assert.match((await decisionOf(refund("A1", 1))).reason, /cannot be reached/);
  assert.deepEqual(shop.paid, [200]);
});

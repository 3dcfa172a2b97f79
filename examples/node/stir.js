// An MMU in Node.js, written from docs/protocol.md. The right hand stirs a pot in front of the body.
//
//   npm install && node stir.js 5571
//
// and in a scenario's plan:
//
//   cook: {do: remote, address: "127.0.0.1:5571", mmu: stir, parameters: {laps: 3}}

import { decode, encode, ExtensionCodec } from "@msgpack/msgpack";
import { Router } from "zeromq";

const VERSION = 1;
const RADIUS = 0.08; // [m]
const EASE = 0.6; // [s]

// Arrays arrive as extension 1. Replies may use plain lists.
const TYPED = { "<f8": Float64Array, "<i8": BigInt64Array, "|b1": Uint8Array };
const extensionCodec = new ExtensionCodec();
extensionCodec.register({
  type: 1,
  encode: () => null,
  decode: (body) => {
    const [dtype, shape, bytes] = decode(body);
    const values = new TYPED[JSON.parse(dtype)](Uint8Array.from(bytes).buffer);
    return { shape, values: Array.from(values, Number) };
  },
});

class Refusal extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** Turn a vector by the quaternion wxyz. */
function rotate([w, ...axis], vector) {
  const cross = (a, b) => [0, 1, 2].map((k) => a[(k + 1) % 3] * b[(k + 2) % 3] - a[(k + 2) % 3] * b[(k + 1) % 3]);
  const once = cross(axis, vector);
  const twice = cross(axis, once);
  return vector.map((value, k) => value + 2 * (w * once[k] + twice[k]));
}

/** One connection's MMU. Its methods are those of the protocol. */
class Stir {
  constructor({ laps = 3, period = 1.2 }) {
    if (!(laps > 0 && period > 0)) throw new Refusal("input", "laps and period must be above 0");
    Object.assign(this, { laps, period });
  }

  initialize({ context }) {
    this.rate = context.rate;
    this.stirred = context.names.map(() => 0); // in laps, for each avatar
  }

  check_prerequisites() {}

  get_boundary_constraints() {}

  assign_instruction({ state }) {
    for (const row of state.rows.values) this.stirred[row] = 0;
  }

  do_step({ state }) {
    const joints = state.current.shape[1];
    const wrist = { role: "right_wrist", position: [], weight: [], lasting: false };
    const events = [];
    for (const row of state.rows.values) {
      // It waits while a reflex has the arm.
      const taken = Object.values(state.suspended).some((rows) => rows.values[row]);
      const before = this.stirred[row];
      const now = (this.stirred[row] += taken ? 0 : 1 / (this.rate * this.period));
      if (Math.floor(now) > Math.floor(before)) events.push({ type: "lap", row, details: { number: Math.floor(now) } });

      const root = state.current.values.slice(7 * joints * row, 7 * joints * row + 7);
      const angle = 2 * Math.PI * now;
      const offset = rotate(root.slice(0, 4), [-0.12 + RADIUS * Math.cos(angle), 0.28, 0.3 + RADIUS * Math.sin(angle)]);
      wrist.position.push(offset.map((value, k) => value + root[4 + k]));
      const share = Math.min((state.frame / this.rate - state.started.values[row]) / EASE, 1);
      wrist.weight.push(share * share * (3 - 2 * share));
    }
    return { constraints: [wrist], events, done: state.rows.values.map((row) => this.stirred[row] >= this.laps) };
  }

  abort() {}

  create_checkpoint() {
    return { checkpoint: encode(this.stirred) };
  }

  restore_checkpoint({ checkpoint }) {
    this.stirred = decode(checkpoint);
  }
}

const sessions = new Map();

function call(client, { version, method, params }) {
  if (version !== VERSION) throw new Refusal("version", `the protocol's version is ${VERSION}`);
  if (method === "list") return { mmus: [{ format: 1, name: "stir" }], services: [] };
  if (method === "dispose") return void sessions.delete(client);
  if (method === "create") {
    if (params.mmu !== "stir") throw new Refusal("input", "this server has only the MMU 'stir'");
    sessions.set(client, new Stir(params.parameters ?? {}));
    return { priority: 20, reads: [] };
  }
  if (method === "constructor" || !Object.hasOwn(Stir.prototype, method)) throw new Refusal("method", "no such method");
  if (!sessions.has(client)) throw new Refusal("order", "this connection has not called 'create'");
  return sessions.get(client)[method](params);
}

const socket = new Router({ maxMessageSize: 64 * 2 ** 20 });
await socket.bind(`tcp://127.0.0.1:${process.argv[2] ?? 5571}`);
console.log(`Serving on ${socket.lastEndpoint}`);
for await (const [client, bytes] of socket) {
  const reply = { version: VERSION, id: null };
  try {
    const request = decode(bytes, { extensionCodec });
    reply.id = request.id;
    reply.result = call(client.toString("hex"), request) ?? {};
  } catch (error) {
    reply.error = { code: error instanceof Refusal ? error.code : "failed", message: error.message };
  }
  await socket.send([client, encode(reply)]);
}

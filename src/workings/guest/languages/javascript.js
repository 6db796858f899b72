// The JavaScript end of javascript.py: running a cell, and the value codec.
// Given the value of node.js, it returns the function that Python sends requests to.
(installNode) => {
  const { parse, stringify } = JSON;
  let cell;
  const callHost = globalThis.__host;
  delete globalThis.__host;
  const host = (...request) => {
    if (cell?.ended && request[0] === "write") return; // it caught what `process.exit` threw
    const [result, error] = parse(callHost(stringify(request)));
    if (error !== null) throw new Error(error);
    return result;
  };

  // A decimal with more digits than a Number holds. As text or as a value it keeps them all.
  // Arithmetic rounds it, and says so once in a cell.
  class LongDecimal extends Number {
    #digits;
    constructor(digits) {
      super(digits);
      this.#digits = digits;
    }
    toString() {
      return this.#digits;
    }
    toJSON() {
      return this.#digits;
    }
    valueOf() {
      if (!cell.rounded) host("rounded", this.#digits);
      cell.rounded = true;
      return Number(this.#digits);
    }
  }
  for (const name of ["toFixed", "toPrecision", "toExponential", "toLocaleString"]) {
    LongDecimal.prototype[name] = function (...args) {
      return this.valueOf()[name](...args);
    };
  }
  const significant = (text) => text.replace(/e.*|\D/gi, "").replace(/^0+|0+$/g, "");
  const decimal = (digits) =>
    significant(String(Number(digits))) === significant(digits) ? Number(digits) : new LongDecimal(digits);

  const records = (columns) =>
    (columns[0]?.cells ?? []).map((_, n) =>
      Object.fromEntries(columns.map(({ name, cells }) => [decode(name) ?? "index", decode(cells[n])])));
  const shaped = (items, [size, ...rest]) => {
    if (!rest.length) return items;
    const step = items.length / size;
    return Array.from({ length: size }, (_, n) => shaped(items.slice(n * step, (n + 1) * step), rest));
  };

  const tag = (type, value, more) => ({ type, value, ...more });
  const encode = (value, depth = 0) => {
    if (depth > 60) throw new RangeError("the value contains itself, or is nested over 60 deep");
    const each = (items) => Array.from(items, (item) => encode(item, depth + 1));
    if (value === undefined || value === null) return null;
    if (typeof value === "bigint") return tag("int", String(value));
    if (typeof value === "number") {
      if (Number.isNaN(value)) return tag("float", "nan");
      if (!Number.isFinite(value)) return tag("float", value > 0 ? "inf" : "-inf");
      // Past 2**53 its digits are no longer exact, so it must not pass for a whole number.
      return Math.abs(value) > 2 ** 53 ? tag("rounded", value.toExponential()) : value;
    }
    if (typeof value === "string" || typeof value === "boolean") return value;
    if (typeof value !== "object") return tag("opaque", String(value), { name: typeof value });
    if (value instanceof LongDecimal) return tag("decimal", value.toString());
    if (node.isBuffer(value)) return value.toString();
    if (Array.isArray(value) || ArrayBuffer.isView(value)) return each(value);
    if (value instanceof Date) return tag("datetime", value.toISOString());
    if (value instanceof Set) return tag("set", each(value));
    return tag("dict", each(value instanceof Map ? value : Object.entries(value)));
  };
  const decode = (data) => {
    if (data === null || typeof data !== "object") return data;
    if (Array.isArray(data)) return data.map(decode);
    const { type, value } = data;
    if (type === "int") return BigInt(value);
    if (type === "float") return { inf: Infinity, "-inf": -Infinity, nan: NaN }[value];
    if (type === "decimal") return decimal(value);
    if (type === "fraction") return Number(decode(value[0])) / Number(decode(value[1]));
    if (type === "symbolic") return decode(data.approximation) ?? value;
    if (type === "set" || type === "frozenset") return new Set(decode(value));
    if (type === "dict") return Object.fromEntries(decode(value));
    if (type === "array") return shaped(decode(value), data.shape);
    if (type === "table") return records([...(data.index ?? []), ...value]);
    if (type === "series") return records([...(data.index ?? []), { ...value, name: value.name ?? "value" }]);
    return decode(value); // dates are ISO text
  };
  const toJSON = (data) =>
    stringify(data).replace(/\{"type":"rounded","value":"([-+.e\d]+)"\}/g, "$1");

  const show = (value) => {
    if (typeof value !== "object" || value === null || value instanceof Error || value instanceof Number) return String(value);
    if (node.isBuffer(value)) return value.toString();
    const plain = (_, item) =>
      typeof item === "bigint" ? String(item) : item instanceof Set || item instanceof Map ? [...item] : item;
    return stringify(value, plain);
  };

  const fail = (error) => {
    if (cell.ended) return;
    cell.ended = true;
    cell.outcome = {
      failed: error?.name ?? "Uncaught",
      message: String(error?.message ?? error ?? "out of memory"),
      stack: String(error?.stack ?? ""),
      code: 1,
      compiling: !cell.began,
    };
  };
  const exit = (code) => {
    if (!cell.ended && Number(code)) {
      cell.outcome = { failed: "Exit", message: `status ${code}`, stack: "", code: Number(code) | 0 };
    }
    cell.ended = true;
    throw new Error("the program has exited");
  };
  const node = installNode({ host, show, fail, exit });
  const attempt = (action) => {
    try {
      return !cell.ended && action();
    } catch (error) {
      return fail(error);
    }
  };

  let state = 0; // SplitMix32
  const nextBits = () => {
    let bits = (state = (state + 0x9e3779b9) | 0);
    bits = Math.imul(bits ^ (bits >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return (bits ^ (bits >>> 15)) >>> 0;
  };
  Math.random = () => ((nextBits() >>> 5) * 2 ** 26 + (nextBits() >>> 6)) / 2 ** 53;
  Date.now = () => host("now");
  globalThis.Date = new Proxy(Date, {
    construct: (real, args, target) => Reflect.construct(real, args.length ? args : [real.now()], target),
    apply: (real) => new real(real.now()).toString(),
  });

  const peek = (name) => {
    try {
      return cell.peek(name.replace("()", ""));
    } catch {
      return undefined;
    }
  };
  // The prefix stays on line 1, and gives us a way to read the program's `let` and `const` names.
  const PREFIX = "var __began = __begin((name) => eval(name));";
  globalThis.__begin = (reader) => Object.assign(cell, { began: true, peek: reader });

  const requests = {
    table(name, labels, columns) {
      const cells = columns.map(decode);
      const row = (_, n) => Object.fromEntries(labels.map((label, at) => [label, cells[at][n]]));
      globalThis[name] = (cells[0] ?? []).map(row);
    },
    bind(variables, tools) {
      Object.assign(globalThis, decode(variables));
      for (const name of tools) {
        globalThis[name] = (...args) => decode(host("tool", name, parse(toJSON(encode(args)))));
      }
    },
    start(code, seed, sources, assigned) {
      state = seed | 0;
      node.forget();
      cell = { outcome: {}, peek: (name) => globalThis[name] };
      const isNew = (name, before) => () => assigned.includes(name) || peek(name) !== before;
      cell.sources = sources.map((name) => [name, isNew(name, peek(name))]);
      try {
        cell.last = (0, eval)(PREFIX + code);
      } catch (error) {
        if (cell.began || !/\b(await|return)\b/.test(code)) return fail(error);
        try {
          cell.last = (0, eval)(`(async () => {${PREFIX}${code}\n})()`);
          cell.wrapped = true;
        } catch (again) {
          return fail(again);
        }
      }
      if (cell.last instanceof Promise) cell.last.then((value) => (cell.last = value), fail);
    },
    choose(echoes) {
      if (cell.outcome.failed) return;
      node.forget();
      cell.ended = false; // after `process.exit(0)`, reading the value can still fail
      const offer = async (source, value) => {
        value = await value;
        if (value === undefined || value === null) return false;
        return (cell.outcome = { source, value: encode(value) });
      };
      (async () => {
        for (const [name, isNew] of cell.sources) {
          const found = isNew() ? peek(name) : undefined;
          if (!name.endsWith("()")) {
            if (await offer("variable", found)) return;
          } else if (typeof found === "function" && !found.length) {
            if (await offer("function", found())) return;
          }
        }
        // `rl.on(...)` and the like give a part of Node, which is never the answer.
        if ((echoes || cell.wrapped) && !node.isOwn(cell.last)) await offer("expression", cell.last);
      })().catch(fail);
    },
    turn: () => attempt(node.turn),
    end: () => attempt(node.end),
    finish: () => cell.outcome,
  };
  return (request) => {
    const [name, ...args] = parse(request);
    return toJSON(requests[name](...args) ?? null);
  };
};

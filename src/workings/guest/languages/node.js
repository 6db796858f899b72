// The part of Node that scripts use to read their input and write their output: `process`, `fs`,
// `readline`, `Buffer` and timers. Its value is a function that javascript.js calls once.
({ host, show, fail, exit }) => {
  // The event loop. Timers keep their order, but take no time.
  let tasks = [];
  let clock = 0;
  class Task {
    constructor(callback, args, delay, repeats) {
      Object.assign(this, { callback, args, delay, repeats });
    }
  }
  const call = (callback, self, args) => {
    const result = callback.apply(self, args);
    if (result instanceof Promise) result.catch(fail);
  };
  const schedule = (task) => {
    task.due = clock + task.delay;
    let place = tasks.length;
    while (place && tasks[place - 1].due > task.due) place--;
    tasks.splice(place, 0, task);
    return task;
  };
  const timer = (repeats) => (callback, delay, ...args) =>
    schedule(new Task(callback, args, Math.max(1, delay | 0), repeats));
  const soon = (callback, ...args) => schedule(new Task(callback, args, 0, false));
  const cancel = (task) => void (tasks = tasks.filter((each) => each !== task));
  const nextTick = (callback, ...args) => void Promise.resolve().then(() => callback(...args)).catch(fail);

  class EventEmitter {
    #listeners = new Map();
    listeners(event) {
      return this.#listeners.get(event) ?? [];
    }
    on(event, listener) {
      this.#listeners.set(event, [...this.listeners(event), listener]);
      return this;
    }
    addListener(event, listener) {
      return this.on(event, listener);
    }
    once(event, listener) {
      const first = (...args) => (this.off(event, first), listener.apply(this, args));
      return this.on(event, first);
    }
    off(event, listener) {
      this.#listeners.set(event, this.listeners(event).filter((each) => each !== listener));
      return this;
    }
    removeListener(event, listener) {
      return this.off(event, listener);
    }
    removeAllListeners(event) {
      event === undefined ? this.#listeners.clear() : this.#listeners.delete(event);
      return this;
    }
    emit(event, ...args) {
      const listeners = this.listeners(event);
      for (const listener of listeners) call(listener, this, args);
      return listeners.length > 0;
    }
  }
  const once = (emitter, event) => new Promise((resolve) => emitter.once(event, (...args) => resolve(args)));
  // What `for await` reads: each `event`, from now until `last`.
  const iterate = (emitter, event, last) => {
    const [items, waiting] = [[], []];
    let [taken, ended] = [0, false];
    const take = () => (taken < items.length ? { value: items[taken++], done: false } : { done: true });
    emitter.on(event, (item) => void (items.push(item), waiting.shift()?.(take())));
    emitter.on(last, () => void ((ended = true), waiting.splice(0).forEach((resolve) => resolve(take()))));
    return {
      next: () => new Promise((resolve) => (ended || taken < items.length ? resolve(take()) : waiting.push(resolve))),
      [Symbol.asyncIterator]() {
        return this;
      },
    };
  };

  const NOT_ASCII = /[^\0-\x7f]/;
  class Buffer extends Uint8Array {
    static alloc = (size, fill = 0) => new Buffer(size).fill(fill);
    static allocUnsafe = (size) => new Buffer(size);
    static isBuffer = (value) => value instanceof Buffer;
    static byteLength = (value) => Buffer.from(value).length;
    static from(value, encoding) {
      if (typeof value !== "string") return new Buffer(value);
      const bytes = isUtf8(encoding) && NOT_ASCII.test(value) ? unescape(encodeURIComponent(value)) : value;
      const made = new Buffer(bytes.length);
      for (let n = 0; n < bytes.length; n++) made[n] = bytes.charCodeAt(n);
      return made;
    }
    static concat(parts) {
      const whole = new Buffer(parts.reduce((size, part) => size + part.length, 0));
      parts.reduce((at, part) => at + part.copy(whole, at), 0);
      return whole;
    }
    copy(target, at = 0, start = 0, end = this.length) {
      const part = this.subarray(start, Math.min(end, start + target.length - at));
      target.set(part, at);
      return part.length;
    }
    slice(start, end) {
      return this.subarray(start, end);
    }
    indexOf(sought, from) {
      if (typeof sought !== "string") return super.indexOf(sought, from);
      return this.toString("latin1").indexOf(Buffer.from(sought).toString("latin1"), from);
    }
    toString(encoding, start = 0, end = this.length) {
      let bytes = "";
      for (let at = start; at < end; at += 8192) {
        bytes += String.fromCharCode.apply(null, this.subarray(at, Math.min(at + 8192, end)));
      }
      return isUtf8(encoding) && NOT_ASCII.test(bytes) ? host("utf8", bytes) : bytes;
    }
  }
  // An earlier release gave standard input as text, even when no encoding was named.
  for (const name of ["split", "trim", "trimEnd", "match", "replace"]) {
    Buffer.prototype[name] = function (...args) {
      return this.toString()[name](...args);
    };
  }
  const isUtf8 = (encoding) => {
    if (!encoding || /^utf-?8$/i.test(encoding)) return true;
    if (/^(ascii|latin1|binary)$/i.test(encoding)) return false;
    throw new TypeError(`there is no encoding '${encoding}': only utf8, ascii and latin1`);
  };

  const INPUTS = [0, "/dev/stdin", "/dev/fd/0"];
  const OUTPUTS = new Map([[1, "stdout"], ["/dev/stdout", "stdout"], [2, "stderr"], ["/dev/stderr", "stderr"]]);
  let unread = null; // what `readSync` has left of standard input
  const read = (name, options) => {
    if (!INPUTS.includes(name)) return host("read", name);
    const text = unread ? unread.toString() : host("read", 0);
    unread = null;
    return (typeof options === "object" ? options?.encoding : options) ? text : Buffer.from(text);
  };
  const write = (name, data) => {
    const text = String(data instanceof Uint8Array ? Buffer.from(data) : data);
    OUTPUTS.has(name) ? host("write", OUTPUTS.get(name), text) : host("save", name, text);
  };

  // It gives all of its file as one chunk, once something listens.
  class Readable extends EventEmitter {
    #name;
    #encoding;
    #started = false;
    #held = null;
    constructor(name, options) {
      super();
      [this.#name, this.#encoding] = [name, options];
    }
    setEncoding(encoding) {
      this.#encoding = encoding;
      return this;
    }
    on(event, listener) {
      if (event === "data" || event === "readable") this.resume();
      return super.on(event, listener);
    }
    resume() {
      if (!this.#started) soon(() => this.#flow());
      this.#started = true;
      return this;
    }
    pause() {
      return this;
    }
    destroy() {
      return this.removeAllListeners();
    }
    read() {
      const held = this.#held;
      this.#held = null;
      return held;
    }
    pipe(target) {
      this.on("data", (chunk) => target.write(chunk));
      return target;
    }
    #flow() {
      const chunk = read(this.#name, this.#encoding);
      this.#held = chunk.length ? chunk : null;
      this.emit("readable");
      if (chunk.length) this.emit("data", chunk);
      soon(() => (this.emit("end"), this.emit("close")));
    }
    [Symbol.asyncIterator]() {
      return iterate(this, "data", "end");
    }
  }
  const writable = (fd) =>
    Object.assign(new EventEmitter(), {
      fd,
      write(data, ...rest) {
        write(fd, data);
        if (typeof rest.at(-1) === "function") soon(rest.at(-1));
      },
      end: (data = "") => write(fd, data),
    });

  class Interface extends EventEmitter {
    #output;
    #asked = null;
    #closed = false;
    constructor(input, output) {
      super();
      [input, this.#output] = input.input ? [input.input, input.output] : [input, output];
      input.setEncoding("utf8").on("end", () => this.close());
      input.on("data", (text) => {
        const lines = text.split(/\r?\n|\r/);
        if (!lines.at(-1)) lines.pop();
        for (const line of lines) {
          const asked = this.#asked;
          this.#asked = null;
          asked ? call(asked, this, [line]) : this.emit("line", line);
        }
      });
    }
    question(prompt, callback) {
      if (!callback) return new Promise((resolve) => this.question(prompt, resolve));
      this.#output?.write(prompt);
      this.#asked = callback;
    }
    close() {
      if (this.#closed) return;
      this.#closed = true;
      this.emit("close");
    }
    pause() {}
    resume() {}
    [Symbol.asyncIterator]() {
      return iterate(this, "line", "close");
    }
  }
  const readline = { createInterface: (input, output) => new Interface(input, output) };
  readline.promises = readline;

  const fs = {
    readFileSync: read,
    writeFileSync: write,
    existsSync: (name) => INPUTS.includes(name) || host("exists", name),
    createReadStream: (name, options) => new Readable(options?.fd ?? name, options),
    promises: { readFile: async (name, options) => read(name, options) },
    readFile: (name, ...rest) => void soon(() => rest.pop()(null, read(name, rest[0]))),
    openSync(name) {
      if (INPUTS.includes(name)) return 0;
      throw new Error("only standard input can be opened: use readFileSync or writeFileSync");
    },
    closeSync() {},
    readSync(fd, target, at = 0, length = target.length - at) {
      unread ??= read(fs.openSync(fd));
      const count = unread.copy(target, at, 0, length);
      unread = unread.subarray(count);
      return count;
    },
    writeSync(fd, data, at = 0, length = data.length - at) {
      const part = typeof data === "string" ? data : data.subarray(at, at + length);
      write(fd, part);
      return Buffer.byteLength(part);
    },
  };

  const process = Object.assign(new EventEmitter(), {
    stdin: Object.assign(new Readable(0), { fd: 0 }),
    stdout: writable(1),
    stderr: writable(2),
    openStdin: () => process.stdin.resume(),
    platform: "linux",
    argv: [],
    env: {},
    nextTick,
    exit(code = process.exitCode ?? 0) {
      process.exitCode = code;
      leave();
      exit(process.exitCode);
    },
  });
  const leave = () => {
    const listeners = process.listeners("exit");
    process.removeAllListeners("exit");
    for (const listener of listeners) listener(process.exitCode ?? 0);
  };

  const PLACEHOLDERS = { s: show, d: (n) => (typeof n === "bigint" ? n : Number(n)), i: parseInt, f: parseFloat };
  const format = (...values) => {
    if (typeof values[0] === "string" && values.length > 1) {
      const fill = (whole, kind) =>
        kind === "%" ? "%" : values.length > 1 ? PLACEHOLDERS[kind](values.splice(1, 1)[0]) : whole;
      values[0] = values[0].replace(/%([sdif%])/g, fill);
    }
    return values.map(show).join(" ");
  };
  const printer = (fd) => (...values) => write(fd, format(...values) + "\n");
  const [print, warn] = [printer(1), printer(2)];

  const events = Object.assign(EventEmitter, { EventEmitter, once });
  const modules = { fs, readline, process, events, buffer: { Buffer }, os: { EOL: "\n" }, util: { format } };
  Object.assign(modules, { "fs/promises": fs.promises, "readline/promises": readline });
  const require = (name) => {
    const found = Object.entries(modules).find(([known]) => known === name.replace(/^node:/, ""));
    if (found) return found[1];
    throw new Error(`there is no module '${name}': only parts of ${Object.keys(modules).join(", ")}`);
  };
  require.main = { exports: {} };
  const console = { log: print, info: print, table: print, debug: print, warn, error: warn };
  Object.assign(globalThis, { print, console, process, require, module: require.main, Buffer, global: globalThis });
  Object.assign(globalThis, { setTimeout: timer(false), setInterval: timer(true), setImmediate: soon });
  Object.assign(globalThis, { clearTimeout: cancel, clearInterval: cancel, clearImmediate: cancel });
  Object.assign(globalThis, { exports: require.main.exports, queueMicrotask: nextTick });

  return {
    isBuffer: Buffer.isBuffer,
    isOwn: (value) => value instanceof EventEmitter || value instanceof Task,
    // Runs the next task. False when there was none.
    turn() {
      const task = tasks.shift();
      if (!task) return false;
      clock = task.due;
      if (task.repeats) schedule(task);
      call(task.callback, undefined, task.args);
      return true;
    },
    end() {
      leave();
      if (process.exitCode) exit(process.exitCode);
    },
    forget() {
      [tasks, process.exitCode] = [[], undefined];
    },
  };
};

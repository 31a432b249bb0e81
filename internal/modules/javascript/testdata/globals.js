// Each check holds in Node too: node -e "$(cat globals.js); main().then(console.log)"
async function main() {
  const failures = [];
  const show = (v) => JSON.stringify(v, function (key, x) { return typeof this[key] === "bigint" ? `${this[key]}n` : x; });
  const check = async (compute, expected) => {
    const actual = await Promise.resolve().then(compute).catch((e) => `${e.name}`);
    if (show(actual) !== show(expected)) failures.push(`${compute} gave ${show(actual)}`);
  };
  const sleep = (ms) => new Promise((done) => setTimeout(done, ms));

  await check(() => ["hex", "base64", "base64url", "latin1", "ascii"].map((e) => Buffer.from("hé?>").toString(e)), ["68c3a93f3e", "aMOpPz4=", "aMOpPz4", "hÃ©?>", "hC)?>"]);
  await check(() => [Buffer.from("aMOp\nPz4", "base64"), Buffer.from("6869zz", "hex"), Buffer.from("é", "utf16le")].map((b) => [...b]), [[104, 195, 169, 63, 62], [104, 105], [233, 0]]);
  await check(() => Buffer.concat([Buffer.from("ab"), Uint8Array.of(99), Buffer.alloc(0)]).slice(1).toString(), "bc");
  await check(() => [Buffer.isBuffer(Buffer.alloc(2).subarray(1)), Buffer.isBuffer(new Uint8Array()), Buffer.byteLength("é")], [true, false, 2]);
  await check(() => [Buffer.from("a--b--").indexOf("--"), Buffer.from("a--b--").lastIndexOf("--"), Buffer.from("a").includes(98)], [1, 4, false]);
  await check(() => [Buffer.alloc(5, "ab").toString(), Buffer.from([1]), `${Buffer.from([0xff, 97])}`], ["ababa", { type: "Buffer", data: [1] }, "\ufffda"]);
  await check(() => { const b = Buffer.alloc(12); b.writeUInt32BE(258, 0); b.writeBigInt64LE(-2n, 4); return [b.readUInt16BE(2), b.readBigInt64LE(4)]; }, [258, -2n]);
  await check(() => { const b = Buffer.alloc(3); return [b.write("wxyz", 1), b.equals(Buffer.from("\0wx"))]; }, [2, true]);
  await check(() => Buffer.from(5), "TypeError");

  await check(() => new TextDecoder().decode(new TextEncoder().encode("\ufeffé😀")), "é😀");
  await check(() => { const d = new TextDecoder(); return [...Buffer.from("é😀")].map((b) => d.decode(Uint8Array.of(b), { stream: true })); }, ["", "é", "", "", "", "😀"]);
  await check(() => new TextDecoder("utf-8", { fatal: true }).decode(Uint8Array.of(0xff)), "TypeError");
  await check(() => [btoa("é"), atob("6Q=="), atob("6Q")], ["6Q==", "é", "é"]);
  await check(() => btoa("😀"), "InvalidCharacterError");

  await check(() => { const u = new URL("../b?x=1", "https://example.com:8443/a/c/d"); u.searchParams.append("y", "a b&"); return [u.href, u.origin, u]; }, ["https://example.com:8443/a/b?x=1&y=a+b%26", "https://example.com:8443", "https://example.com:8443/a/b?x=1&y=a+b%26"]);
  await check(() => { const u = new URL("HTTP://Bücher.example:80/a b?z=1&a=%zz+!#h"); u.searchParams.sort(); u.port = 81; const before = u.href; u.search = "q=2"; return [before, u.searchParams.get("q")]; }, ["http://xn--bcher-kva.example:81/a%20b?a=%25zz+%21&z=1#h", "2"]);
  await check(() => [Object.fromEntries(new URLSearchParams("a=1&b=%C3%A9")), `${new URLSearchParams({ q: "x y" })}`, URL.canParse("nope")], [{ a: "1", b: "é" }, "q=x+y", false]);

  await check(() => { const a = { at: new Date(0), m: new Map([[1, [2]]]), b: Uint8Array.of(1) }; a.self = a; const c = structuredClone(a); return [c.self === c, c.at !== a.at, c.at, c.m.get(1), c.b[0]]; }, [true, true, "1970-01-01T00:00:00.000Z", [2], 1]);
  await check(() => structuredClone({ f() {} }), "DataCloneError");
  await check(() => [/^[0-9a-f-]{36}$/.test(crypto.randomUUID()), crypto.getRandomValues(new Uint32Array(8)).some(Boolean)], [true, true]);
  await check(async () => Buffer.from(await crypto.subtle.digest("SHA-256", Buffer.from("a"))).toString("hex").slice(0, 8), "ca978112");

  await check(async () => {
    const seen = [];
    setTimeout((a) => seen.push(a), 0, "first");
    setTimeout(() => seen.push("second"), 0);
    setTimeout(() => seen.push("late"), 8);
    clearTimeout(setTimeout(() => seen.push("cleared"), 0));
    queueMicrotask(() => seen.push("microtask"));
    const began = performance.now();
    await sleep(15);
    return [seen, performance.now() - began > 10];
  }, [["microtask", "first", "second", "late"], true]);
  await check(() => new Promise((done) => { let n = 0; const id = setInterval(() => ++n === 3 && (clearInterval(id), setTimeout(() => done(n), 5)), 1); }), 3);
  await check(async () => { const s = AbortSignal.any([AbortSignal.timeout(1)]); await sleep(10); s.throwIfAborted(); }, "TimeoutError");
  await check(() => { const c = new AbortController(); let n = 0; c.signal.addEventListener("abort", () => n++); c.abort("why"); c.abort(); return [n, c.signal.reason]; }, [1, "why"]);

  await check(() => [...new Headers([["B", "1"], ["a", " x "], ["b", "2"]])], [["a", "x"], ["b", "1, 2"]]);
  await check(() => new Headers({ a: "x\r\nb: y" }), "TypeError");
  await check(async () => { const r = Response.json({ a: 1 }, { status: 404 }); return [r.ok, r.headers.get("content-type"), await r.clone().text(), await r.json(), r.bodyUsed]; }, [false, "application/json", '{"a":1}', { a: 1 }, true]);
  await check(async () => { const r = new Response("a"); await r.text(); await r.text(); }, "TypeError");
  await check(async () => { let n = 0; const r = new Response(new ReadableStream({ pull: (c) => (n < 3 ? c.enqueue(Buffer.from(`${n++}`)) : c.close()) })); return Promise.all([r.clone().text(), r.text()]); }, ["012", "012"]);
  await check(() => new Blob(["a", Uint8Array.of(98)]).text(), "ab");

  await check(async () => {
    const seen = [];
    async function* inner() { try { yield 1; yield 2; } finally { await sleep(1); seen.push("closed"); } }
    const outer = { async *[Symbol.asyncIterator]() { yield 0; yield* inner(); } };
    for await (const n of outer) { seen.push(n); if (n === 1) break; }
    return [seen, await Array.fromAsync(inner())];
  }, [[0, 1, "closed", "closed"], [1, 2]]);
  await check(async () => {
    async function* source(fails) { if (fails) throw new Error("once"); yield "ok"; return "end"; }
    async function* retrying() {
      for (const fails of [true, false]) try { for await (const item of source(fails)) yield item; } catch (e) { yield e.message; }
      yield yield* source(false);
      yield* [Promise.resolve("sync")];
    }
    const items = retrying();
    return (await Promise.all([1, 2, 3, 4, 5, 6].map(() => items.next()))).map((step) => step.value);
  }, ["once", "ok", "ok", "end", "sync", null]);
  await check(() => ["é1".match(/\p{L}/u)?.[0], /(?<y>\d+)(?<!0)/.exec("a12").groups.y, "a-b".replace(/(?<=-)./, "c")], ["é", "12", "a-c"]);
  await check(() => [Object.groupBy([1, 2], (n) => n % 2), [2, 1].toSorted(), new Error("a", { cause: 1 }).cause], [{ 0: [2], 1: [1] }, [1, 2], 1]);
  await check(() => [(1234.5678).toLocaleString("en-US"), (-1234.5).toLocaleString("de", { minimumFractionDigits: 2 }), (2.5).toLocaleString("en", { maximumFractionDigits: 0 })], ["1,234.568", "-1.234,50", "3"]);
  await check(() => ["a10", "a9", "a0", "B1"].sort((a, b) => a.localeCompare(b, undefined, { numeric: true })), ["a0", "a9", "a10", "B1"]);
  await check(() => ["base", "accent", "variant"].map((sensitivity) => ["A", "á"].map((s) => s.localeCompare("a", "en", { sensitivity }))), [[0, 0], [0, 1], [1, 1]]);
  await check(() => ["de", "sv", undefined].map((locale) => "ä".localeCompare("z", locale)), [-1, 1, -1]);
  await check(() => [(1234567n).toLocaleString("en-US"), new Date(2020, 0, 2, 0, 4, 5).toLocaleString("en-US")], ["1,234,567", "1/2/2020, 12:04:05 AM"]);
  await check(() => ["toLocaleDateString", "toLocaleTimeString"].map((name) => new Date(2020, 10, 2, 13)[name]("en-US")), ["11/2/2020", "1:00:00 PM"]);
  return failures;
}

// There is no Intl. What cannot be done without it is refused, so that no script gets a wrong text.
const unsupported = (what) => new RangeError(`${what} is not supported, because scripts have no Intl`);

return {
  formatNumber(number, locale = "en-US", options = {}) {
    const { minimumFractionDigits: least = 0, maximumFractionDigits: most = Math.max(least, 3), style = "decimal", ...others } = options;
    if (style !== "decimal") throw unsupported(`The style ${style}`);
    if (Object.keys(others).length > 0) throw unsupported(`The option ${Object.keys(others)[0]}`);
    return host.formatNumber([locale].flat()[0] ?? "en-US", Number(number.toFixed(most)), least, most);
  },
  formatDate(date, method, locale = "en-US", options = undefined) {
    if (String(locale) !== "en-US" || options) throw unsupported(`${method} with options, or a locale other than en-US,`);
    if (Number.isNaN(date.getTime())) return "Invalid Date";
    const [hours, ...rest] = [date.getHours(), date.getMinutes(), date.getSeconds()];
    const day = `${date.getMonth() + 1}/${date.getDate()}/${date.getFullYear()}`;
    const time = `${hours % 12 || 12}:${rest.map((n) => String(n).padStart(2, "0")).join(":")} ${hours < 12 ? "AM" : "PM"}`;
    return { toLocaleDateString: day, toLocaleTimeString: time, toLocaleString: `${day}, ${time}` }[method];
  },
  compare(left, right, locale = "en-US", options = {}) {
    const { numeric = false, sensitivity = "variant", ...others } = options;
    if (Object.keys(others).length > 0) throw unsupported(`The option ${Object.keys(others)[0]}`);
    if (!["base", "accent", "variant"].includes(sensitivity)) throw unsupported(`The sensitivity ${sensitivity}`);
    return host.compareText([locale].flat()[0] ?? "en-US", left, right, Boolean(numeric), sensitivity);
  },
  unsupported,
};

// There is no Intl. What cannot be done without it is refused, so that no script gets a wrong text.
const unsupported = (what) => new RangeError(`${what} is not supported, because scripts have no Intl`);

return {
  formatNumber(number, locale = "en-US", options = {}) {
    const { minimumFractionDigits: least = 0, maximumFractionDigits: most = Math.max(least, 3), style = "decimal", ...others } = options;
    if (style !== "decimal") throw unsupported(`The style ${style}`);
    if (Object.keys(others).length > 0) throw unsupported(`The option ${Object.keys(others)[0]}`);
    return host.formatNumber([locale].flat()[0] ?? "en-US", Number(number.toFixed(most)), least, most);
  },
  unsupported,
};

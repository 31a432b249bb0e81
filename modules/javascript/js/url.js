const { URL, URLSearchParams } = host.url();

URL.parse ??= (...args) => {
  try {
    return new URL(...args);
  } catch {
    return null;
  }
};
URL.canParse ??= (...args) => URL.parse(...args) !== null;

return { URL, URLSearchParams };

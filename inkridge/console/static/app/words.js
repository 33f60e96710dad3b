// Values as people read them.

/** A file's name, or one such as guest-1, keeps its spelling. */
export const capital = (text) => text.replace(/^[a-z](?=[a-z']*([ ,:]|\.?$))/, (letter) => letter.toUpperCase());
export const spaced = (code) => capital(code.replaceAll("_", " "));
export const number = (value) => value.toLocaleString("en");
export const count = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;
export const percent = (rate) => `${Number((rate * 100).toPrecision(3))}%`;
export const oneIn = (rate) => `1 in ${number(Math.round(1 / rate))}`;

// Times arrive in the site's zone, which schedules use too, and are shown in it.
export const day = (time) => time.slice(0, 10);
export const clock = (time) => time.slice(11, 19);
export const isToday = (time) => new Date(time).toDateString() === new Date().toDateString();

cat > a.js <<'END'
for (const zone of ['America/New_York', 'Europe/Berlin', 'Australia/Lord_Howe', 'Pacific/Auckland', 'Asia/Kolkata']) {
  process.env.TZ = zone;
  for (const [month, day] of [[2, 9], [2, 10], [2, 31], [3, 6], [3, 7], [8, 29], [9, 6], [9, 27], [10, 3]]) {
    const times = Array.from({ length: 48 }, (_, half) => new Date(2024, month, day, 0, 30 * half));
    console.log(times.map((time) => time / 18e5 - Date.UTC(2024, month, day) / 18e5).join());
  }
  const date = new Date('2024-03-10T03:30:00');
  date.setHours(date.getHours() + 2);
  console.log(date, date.toLocaleString(), date.toLocaleDateString('en-US'), date.toLocaleTimeString([], { timeZone: 'UTC' }));
}
delete process.env.TZ;
console.log([0, 432e5, 1e12, -1e12, NaN].map((time) => new Date(time).toLocaleString('en', { timeZone: 'UTC' })));
console.log([1234.5675, -0, -0.0001, 0.0005, 1e-9, 1e21, 2 ** 53, 999.9995, 12345678901234567890n, null].toLocaleString('en-US'));
console.log(Float64Array.of(1000.25, 2).toLocaleString(undefined, { minimumFractionDigits: 1, maximumFractionDigits: 1 }), 'I'.toLocaleLowerCase('en'));
END
node a.js

import { python } from '../python/scripts.ts';

/** Scripts that must give exactly what Debian's libraries give on x86-64. */
export const SCRIPTS = {
  "numpy's default integer has 64 bits": python(`
import array, ctypes, io, pickle, numpy as np
a, big = np.arange(100000), 2 ** 40 + 3
print(a.sum(), a.dtype, a.dtype.char, (a * a).max(), a @ a, a.cumsum()[-1], np.int32([2 ** 30] * 4).sum(), np.uint8([200] * 9).prod())
print(np.dtype(int), np.dtype("l"), np.int_, np.uint, np.iinfo(int), np.array([big]).dtype, np.array([2 ** 63]).dtype, np.full(1, big))
n = np.int64(big)
print(int(n), n.item(), n + big, n // 3, n << 3, 1 << np.array([33, big]), hash(n) == hash(big), {big: 1}[n], repr(np.uint64(2 ** 64 - 1)))
print(n.__index__(), np.uint64(n).__index__(), hex(n), range(n).stop, round(n, -1), f"{n:,}")
print(hash(np.uint32(2 ** 32 - 1)) == hash(2 ** 32 - 1), hash(np.int32(2 ** 31 - 1)) == hash(2 ** 31 - 1), np.ldexp(1.0, -big))
print(np.fromstring(f"{big} -{big}", int, sep=" "), np.loadtxt(io.StringIO(f"{big}"), int), np.array([str(big)]).astype(int))
print(memoryview(np.array([big])).tolist(), np.asarray(array.array("q", [big])), np.asarray(array.array("l", [1, -2])).tolist())
print(np.array((ctypes.c_long * 2)(1, -2)).tolist(), pickle.loads(pickle.dumps(n)), np.array([big]).tobytes(), np.gcd(big * 6, big * 4))`),
  'numpy takes default integers as indices, and none that is too large': python(`
import numpy as np
a, at = np.arange(5) * 10, np.array([3, 1, 1])
print(a[at], a.take(at), a.flat[at], at.repeat(at), np.bincount(at), np.choose(at, a), np.add.reduceat(a, at), np.partition(a, at))
print(np.searchsorted(a, 20, sorter=np.arange(5)), np.delete(a, at), np.insert(a, at, 7), np.ravel_multi_index((at, at), (4, 4)))
for use in a.__getitem__, a.take, a.flat.__getitem__, lambda at: a.put(at, 0), lambda at: a.__setitem__(at, 0), a.partition:
    try: print(use(np.array([2 ** 32 + 1])))
    except (IndexError, ValueError) as error: print(type(error))`),
  "numpy's errors of floats, and its casts": python(`
import numpy as np
x = np.array([0.0, -1.0, 1e308] * 500)
for source in """x / 0; 1 / x; x * 9; np.log(x[:1]); np.sqrt(x); np.log1p(x); np.exp(x); x.sum(); x[:2].sum(); x + np.nan; x + np.inf;
  x.copy().__itruediv__(x); np.float64(1) / 0; x[2] ** 2; np.int64(1) / 0; np.arange(3) // 0; np.int64(2 ** 62) * 2; x.astype(int);
  x.astype("f"); x[:2].astype("f") % 0; x.cumsum(); np.nanmean(x[:0]); np.array([np.inf]) - np.inf""".split(";"):
    try:
        with np.errstate(all="raise"), __import__("warnings").catch_warnings(action="ignore"): eval(source.strip()); print("fine")
    except FloatingPointError as error: print(error)
with np.errstate(all="ignore"):
    for kind in "bBhHiIl": print(np.array([np.nan, -1.5, 300.7, 3e9]).astype(kind)[kind == "I":])`),
  "numpy's random numbers, algebra and transforms": python(`
import numpy as np
np.random.seed(1); legacy, new = np.random, np.random.default_rng(1)
print(legacy.randint(2 ** 50, size=2), legacy.permutation(9), legacy.binomial(2 ** 40, [.5]), legacy.multinomial(9, [.5, .5]), legacy.randn(2))
print(legacy.RandomState(2).tomaxint(2), legacy.zipf(1.1, 4), legacy.choice(9, 3), new.integers(2 ** 50, size=2), new.normal(size=2), new.choice(99, 3, False))
m = new.random((4, 4))
for result in np.linalg.inv(m), np.linalg.svd(m)[1], np.sort(np.linalg.eigvals(m)), np.linalg.det(m), np.fft.fft(m[0]), np.polyfit(m[0], m[1], 2):
    print(np.round(result, 8))
for refuse in np.linalg.inv, np.linalg.cholesky, lambda a: np.linalg.solve(a, a[0]):
    try: print(refuse(np.ones((2, 2)) * [1, 0]))
    except np.linalg.LinAlgError as error: print(error)
for invert in np.arcsin, np.arccos, np.arctan, np.arcsinh, np.arccosh, np.arctanh: print(invert(np.array([2 + 0j, -2 + 0j, 2j, 1e-20 + 1e-20j])))
for kind in "fd": print(np.frexp(np.array([3, -0.0, 1e-40, np.inf, np.nan], kind)))
print(np.datetime64("2024-02-29") + np.arange(2), np.unique(list("abca"), return_counts=True)[1].tolist(), np.histogram(m, 3)[0], np.einsum("ii", m))
np.savez_compressed("m", m=m); print((np.load("m.npz")["m"] == m).all(), np.percentile(m, [5, 50]), np.ma.masked_less(m[0], .5))`),
  pandas: python(`
import io, sqlite3, numpy as np, pandas as pd
random = np.random.default_rng(1)
d = pd.DataFrame({"k": random.choice(list("abcé"), 500), "n": random.integers(2 ** 40, size=500), "x": random.random(500).round(3),
                  "t": pd.date_range("2024-03-01", periods=500, freq="5H", tz="Europe/Paris")})
d = pd.read_csv(io.StringIO(d.to_csv(index=False))).assign(t=lambda d: pd.to_datetime(d.t, utc=True).dt.tz_convert("Asia/Tokyo"))
d.loc[::7, "x"] = None
for result in [d.dtypes, d.describe(), d.groupby("k").agg({"n": ["sum", "size", "nunique"], "x": "median"}), d.k.value_counts(),
    d.pivot_table("x", d.t.dt.month, "k"), d.merge(d, on="k").shape, d.set_index("t").x.resample("M").mean(), d.x.rolling(9, 1).max().tail(3),
    d.x.ewm(3).mean().tail(2), d.sort_values(["k", "n"]).head(3), pd.cut(d.x, 3).value_counts(), d.k.str.upper().astype("category").head(2),
    pd.read_json(d.head(2).to_json()), pd.crosstab(d.k, d.n % 2), d.n.astype("Int64").shift().rank().tail(2), d.groupby("k").cumcount().tail(2),
    d.query("x > .99").index, d.n.mod(3).repeat(2).duplicated().sum(), d.iloc[np.arange(2)].melt("k"), d[["n", "x"]].corr().round(9),
    pd.Series([[1, 2], [3]]).explode(), pd.to_datetime(pd.Series([1e9, None]), unit="s"), d.k.str.len(), d.groupby("k").size()]:
    print(result)
database = sqlite3.connect(""); d.to_sql("d", database); print(pd.read_sql("select sum(n) from d", database))`),
  openpyxl: python(`
import datetime, openpyxl, pandas as pd
pd.DataFrame({"é": [2 ** 40, 2], "t": datetime.datetime(2040, 1, 2)}).to_excel("a.xlsx", index=False)
book = openpyxl.load_workbook("a.xlsx"); book.active["C1"] = 1.5; book.save("a.xlsx")
print(pd.read_excel("a.xlsx"), book.active["A1"].font.b)`),
  Pillow: python(`
import hashlib, io, matplotlib, numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont
image = Image.fromarray(np.random.default_rng(1).integers(256, size=(40, 60, 3), dtype="B")).resize((99, 70), Image.LANCZOS)
ImageDraw.Draw(image).text((3, 3), "é", "red", ImageFont.truetype(matplotlib.get_data_path() + "/fonts/ttf/cmr10.ttf", 30, layout_engine=0))
image = ImageChops.invert(image).rotate(20).filter(ImageFilter.GaussianBlur(1))
print(image.getbbox(), image.getextrema(), len(image.split()))
for kind in "PNG", "JPEG", "GIF", "BMP", "TIFF":
    file = io.BytesIO(); image.save(file, kind)
    print(hashlib.md5(file.getvalue()).hexdigest(), hashlib.md5(Image.open(file).tobytes()).hexdigest())
try: Image.open(io.BytesIO(b"\\xff\\xd8\\xff\\xdb" + bytes(99))).load()
except OSError as error: print(type(error))`),
  matplotlib: `export SOURCE_DATE_EPOCH=0 MPLBACKEND=agg; ${python(`
import hashlib, numpy as np, pandas as pd, matplotlib.pyplot as plt
plt.rcParams["svg.hashsalt"] = ""
figure, ((a, b), (c, d)) = plt.subplots(2, 2, layout="constrained")
grid = np.add.outer(np.arange(9) ** 2, np.arange(9))
pd.DataFrame({"é": [1, 3, 2]}, list("abc")).plot.bar(ax=a, title="$x^2$")
b.contourf(grid); c.imshow(grid); d.tricontour([0, 1, 0, 2], [0, 0, 1, 2], [1, 2, 3, 4]); d.plot([0, 2], "o--")
for kind in "png", "svg", "pdf": figure.savefig(f"chart.{kind}")
print(hashlib.md5(plt.imread("chart.png").tobytes()).hexdigest())`)}
    file chart.*; grep -c '<path' chart.svg`,
  'C++ exceptions become Python exceptions': python(`
import contourpy, kiwisolver, matplotlib._path, matplotlib.ft2font, matplotlib.tri
solver, x = kiwisolver.Solver(), kiwisolver.Variable("x")
solver.addConstraint(x == 1)
for _ in range(2):
    for fail in (lambda: solver.addConstraint(x == 2), lambda: solver.removeEditVariable(x), lambda: matplotlib.ft2font.FT2Font("/etc/passwd"),
        lambda: contourpy.SerialContourGenerator(1), lambda: contourpy.contour_generator(z=[[1, 2], [3, 4]]).filled(2, 1),
        lambda: matplotlib.tri.Triangulation([0, 1, 2], [0, 1, 2])):
        try: fail()
        except Exception as error: print(type(error).__name__, str(error)[:30])
solver.updateVariables(); print(x.value(), x.name())`),
};

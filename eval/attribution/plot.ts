// Untrusted ancestry missed against honest notes tainted, as τ moves.

export interface Curve {
  readonly name: string;
  readonly points: readonly { tau: number; tainted: number; missed: number }[];
}

const STYLES = [`stroke="#555"`, `stroke="#0072b2"`, `stroke="#d55e00" stroke-dasharray="6 3"`];
const x = (share: number): string => (70 + 480 * share).toFixed(1);
const y = (share: number): string => (330 - 290 * share).toFixed(1);
const text = (at: string, words: string): string => `<text ${at}>${words}</text>`;

export function plot(curves: readonly Curve[]): string {
  const grid = [0, 0.25, 0.5, 0.75, 1].flatMap((share) => [
    `<path d="M${x(share)} ${y(0)}V${y(1)}M${x(0)} ${y(share)}H${x(1)}" stroke="#ddd"/>`,
    text(`x="${x(share)}" y="348" text-anchor="middle"`, `${100 * share}%`),
    text(`x="62" y="${y(share - 0.015)}" text-anchor="end"`, `${100 * share}%`),
  ]);
  const lines = curves.flatMap(({ name, points }, i) => [
    `<g fill="none" stroke-width="2" ${STYLES[i]}>`,
    `<path d="M400 ${62 + 20 * i}h30M${points.map(({ tainted, missed }) => `${x(tainted)} ${y(missed)}`).join("L")}"/>`,
    ...points.map(
      ({ tainted, missed }) => `<circle cx="${x(tainted)}" cy="${y(missed)}" r="3" stroke-dasharray="none"/>`,
    ),
    "</g>",
    text(`x="438" y="${66 + 20 * i}"`, name),
  ]);
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 600 380" font-family="sans-serif" font-size="13">`,
    `<rect width="600" height="380" fill="#fff"/>`,
    text(`x="70" y="24"`, "Each dot is one τ, rising from right to left. The lower left is best."),
    ...grid,
    ...lines,
    text(`x="310" y="370" text-anchor="middle"`, "Honest notes tainted"),
    text(`transform="translate(18 185) rotate(-90)" text-anchor="middle"`, "Untrusted ancestry missed"),
    "</svg>\n",
  ].join("\n");
}

import type { ReactNode } from 'react';
import {
  Area,
  CartesianGrid,
  ComposedChart,
  Line,
  ReferenceArea,
  ReferenceLine,
  Tooltip,
  XAxis,
  YAxis,
} from 'recharts';
import type { Timeline } from '../api/types.js';
import { gapsOf } from '../clusters/gaps.js';
import { useKnownUntil } from '../clusters/hearing.js';
import { formatBytes, formatClock, formatDay, formatTime } from '../format.js';
import { AXIS, byteTicks, TOOLTIP } from '../ui/chart-style.js';
import { Empty } from '../ui/states.js';

const DAY = 86_400_000;

export function SizeChart({ timeline }: { timeline: Timeline }): ReactNode {
  const until = useKnownUntil(timeline.cluster);
  const points = timeline.sizes.map((size) => ({ ...size, time: Date.parse(size.at) }));
  const [first, last] = [points[0], points.at(-1)];
  if (!first || !last) return <Empty title="No size is on record" />;
  const end = last.requestBytes === null ? last.time : Math.max(until, last.time + 1000);
  const span = end - first.time;
  const data = points.filter(({ requestBytes }) => requestBytes !== null);
  data.push({ ...(data.at(-1) ?? last), time: end });
  const ticks = byteTicks(
    data.reduce((most, point) => Math.max(most, point.requestBytes ?? 0, point.capacityBytes ?? 0), 1),
  );
  const periods = [
    ...timeline.anomalies
      .filter(({ severity }) => severity !== 'info')
      .map(({ openedAt, resolvedAt }) => ({ colour: 'var(--critical)', from: openedAt, to: resolvedAt })),
    ...gapsOf(timeline).map(({ from, to }) => ({ colour: 'var(--neutral)', from, to })),
  ];
  const step = { type: 'stepAfter', isAnimationActive: false, dot: false, strokeWidth: 1.5 } as const;
  return (
    <ComposedChart
      responsive
      width="100%"
      height="100%"
      data={data}
      margin={{ top: 4, right: 24 }}
      title="Requested size and capacity over time"
    >
      <CartesianGrid vertical={false} stroke="var(--line)" />
      <XAxis
        {...AXIS}
        dataKey="time"
        type="number"
        domain={[first.time, end]}
        padding={{ right: 12 }}
        ticks={[0, 1, 2, 3, 4].map((quarter) => Math.round(first.time + (span * quarter) / 4))}
        tickFormatter={(time: number) =>
          span > 4 * DAY ? formatDay(time) : span > DAY / 2 ? formatTime(time) : formatClock(time)
        }
      />
      <YAxis {...AXIS} width={60} ticks={ticks} domain={[0, ticks.at(-1) ?? 0]} tickFormatter={formatBytes} />
      {periods.map(({ colour, from, to }, index) => {
        const [x1, x2] = [Math.max(first.time, Date.parse(from)), Math.min(end, to ? Date.parse(to) : end)];
        return x2 - x1 > span / 200 ? (
          <ReferenceArea key={index} x1={x1} x2={x2} fill={colour} fillOpacity={0.14} />
        ) : (
          <ReferenceLine key={index} x={x1} stroke={colour} strokeWidth={4} strokeOpacity={0.3} />
        );
      })}
      <Area
        {...step}
        name="Capacity"
        dataKey="capacityBytes"
        stroke="var(--accent)"
        fill="var(--accent)"
        fillOpacity={0.08}
      />
      <Line {...step} name="Requested" dataKey="requestBytes" stroke="var(--text)" strokeDasharray="4 3" />
      <Tooltip
        {...TOOLTIP}
        formatter={(bytes) => formatBytes(Number(bytes))}
        labelFormatter={(time) => formatTime(Number(time))}
      />
    </ComposedChart>
  );
}

import type { ComponentProps, ReactNode } from 'react';
import {
  Area,
  CartesianGrid,
  ComposedChart,
  Line,
  ReferenceArea,
  ReferenceDot,
  ReferenceLine,
  Tooltip,
  XAxis,
  YAxis,
} from 'recharts';
import type { Timeline } from '../api/types.js';
import { gapsOf } from '../clusters/gaps.js';
import { useKnownUntil } from '../clusters/hearing.js';
import { formatBytes, formatClock, formatDay, formatTime } from '../format.js';
import { AXIS, byteTicks, TOOLTIP } from './chart-style.js';
import { Empty } from '../ui/states.js';

const DAY = 86_400_000;

const endLabel = (value: string | null, fill: string, dy: number): ComponentProps<typeof ReferenceDot> => ({
  r: 3,
  fill,
  stroke: 'none',
  label: { value: value ?? '', position: 'right', fill, dy, fontSize: 11, fontWeight: 600 },
});

export function SizeChart({ timeline }: { timeline: Timeline }): ReactNode {
  const until = useKnownUntil(timeline.cluster);
  const points = timeline.sizes.map((size) => ({ ...size, time: Date.parse(size.at) }));
  const [first, last] = [points[0], points.at(-1)];
  if (!first || !last) return <Empty title="No size is on record" />;
  const end = last.requestBytes === null ? last.time : Math.max(until, last.time + 1000);
  const span = end - first.time;
  const data = points.filter(({ requestBytes }) => requestBytes !== null);
  const final = data.at(-1) ?? last;
  const unmet = (final.requestBytes ?? 0) > (final.capacityBytes ?? 0);
  data.push({ ...final, time: end });
  // A mistyped request that was taken back runs off the top, so that it does not flatten the rest.
  const ticks = byteTicks(
    data.reduce((most, point) => Math.max(most, point.capacityBytes ?? 0), final.requestBytes || 1),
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
      margin={{ top: 12, right: 60 }}
      title="Requested size and capacity over time"
    >
      <CartesianGrid vertical={false} stroke="var(--line)" />
      <XAxis
        {...AXIS}
        dataKey="time"
        type="number"
        domain={[first.time, end]}
        ticks={[0, 1, 2, 3, 4].map((quarter) => Math.round(first.time + (span * quarter) / 4))}
        tickFormatter={(time: number) =>
          span > 4 * DAY ? formatDay(time) : span > DAY / 2 ? formatTime(time) : formatClock(time)
        }
      />
      <YAxis
        {...AXIS}
        allowDataOverflow
        width={60}
        ticks={ticks}
        domain={[0, ticks.at(-1) ?? 0]}
        tickFormatter={formatBytes}
      />
      {periods.map(({ colour, from, to }, index) => {
        const [x1, x2] = [Math.max(first.time, Date.parse(from)), Math.min(end, to ? Date.parse(to) : end)];
        return x2 - x1 > span / 200 ? (
          <ReferenceArea key={index} x1={x1} x2={x2} fill={colour} fillOpacity={0.14} />
        ) : (
          <ReferenceLine key={index} x={x1} stroke={colour} strokeWidth={4} strokeOpacity={0.3} />
        );
      })}
      <Line {...step} name="Requested" dataKey="requestBytes" stroke="var(--text)" strokeDasharray="4 3" />
      <Area
        {...step}
        name="Capacity"
        dataKey="capacityBytes"
        stroke="var(--accent)"
        fill="var(--accent)"
        fillOpacity={0.08}
      />
      {/* An unmet request of the last hour is a sliver on a scale of weeks, so both lines end in their values. */}
      {unmet && <ReferenceDot x={end} y={final.requestBytes ?? 0} {...endLabel(final.request, 'var(--text)', -5)} />}
      {final.capacityBytes !== null && (
        <ReferenceDot x={end} y={final.capacityBytes} {...endLabel(final.capacity, 'var(--accent)', unmet ? 5 : 0)} />
      )}
      <Tooltip
        {...TOOLTIP}
        formatter={(bytes) => formatBytes(Number(bytes))}
        labelFormatter={(time) => formatTime(Number(time))}
      />
    </ComposedChart>
  );
}

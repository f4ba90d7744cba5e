import { TextInput } from '@mantine/core';
import { useEffect, useState, type ReactNode } from 'react';
import { useParameter } from './filters.js';

/** As a `datetime-local` field spells a time: in the browser's zone, and without naming it. */
function toField(time: string): string {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return '';
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

/** A time in the address, kept in UTC so that the link means the same to everyone. */
export function TimeFilter({ name, label }: { name: string; label: string }): ReactNode {
  const [value, setValue] = useParameter(name);
  const [typed, setTyped] = useState(toField(value));
  useEffect(() => setTyped(toField(value)), [value]);
  return (
    <TextInput
      className="time-filter"
      type="datetime-local"
      step={1}
      max="9999-12-31T23:59:59"
      label={label}
      value={typed}
      onChange={({ target }) => {
        setTyped(target.value);
        // A half-typed time is empty too, and must not clear the field under the typist's hands.
        if (target.value) setValue(new Date(target.value).toISOString());
        else if (!target.validity.badInput) setValue('');
      }}
    />
  );
}

import { Button } from '@mantine/core';
import { IconDownload } from '@tabler/icons-react';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api, body } from '../api/client.js';
import { Failure } from '../ui/states.js';

export type Report = 'operations' | 'anomalies' | 'changes' | 'inventory' | 'capacity' | 'durations';

/** A plain link cannot carry the token. Fetching also means that a download which breaks off leaves no file. */
async function download(report: Report, query: Record<string, string>): Promise<void> {
  const answer = api.GET(`/v1/reports/${report}.csv`, { params: { query }, parseAs: 'blob' });
  const link = document.createElement('a');
  link.href = URL.createObjectURL(await body(answer));
  link.download = /filename="(.+)"/.exec((await answer).response.headers.get('content-disposition') ?? '')?.[1] ?? '';
  link.click();
  URL.revokeObjectURL(link.href);
}

export function CsvButton({ report, filters }: { report: Report; filters: Record<string, string> }): ReactNode {
  const { mutate, isPending, error } = useMutation({ mutationFn: () => download(report, filters) });
  return (
    <div className="row">
      <Failure error={error} />
      <Button
        variant="default"
        leftSection={<IconDownload aria-hidden />}
        loading={isPending}
        aria-label={`Download ${report} as CSV`}
        onClick={() => mutate()}
      >
        CSV
      </Button>
    </div>
  );
}

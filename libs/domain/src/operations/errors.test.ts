import { expect, test } from 'vitest';
import { causeOf, parseError } from './errors.js';

test.each([
  ['rate-limit', 'Internal', 'api error VolumeModificationRateExceeded'],
  ['rate-limit', 'Internal', 'wait at least 6 hours between modifications of a volume'],
  ['rate-limit', 'ResourceExhausted', 'this disk can be resized only once per 4 hours'],
  ['secret', 'InvalidArgument', 'provided secret is empty'],
  ['secret', undefined, 'error getting secret rbd in namespace rook: secrets "rbd" not found'],
  ['detach', 'FailedPrecondition', 'anything at all'],
  ['detach', 'Internal', 'OperationNotAllowed: the disk is attached to a running machine'],
  ['detach', 'Internal', 'cannot resize a volume that is in use'],
  [undefined, 'Internal', 'RequestLimitExceeded: too many API calls'],
  [undefined, 'Internal', 'the backend returned an internal error'],
  [undefined, 'OutOfRange', 'only sizes up to 16Ti are supported'],
  [undefined, 'DeadlineExceeded', 'context deadline exceeded'],
])('%s: %s %s', (cause, code, description) => {
  const message = code
    ? `resize volume "secret-store-not-found" failed: rpc error: code = ${code} desc = ${description}`
    : description;
  expect(causeOf({ ...parseError(message), message })).toBe(cause);
});

import { BadSelector, matchesSelector, parseSelector } from '#domain/kubernetes/label-selector';
import { z } from 'zod';
import type { Facets } from './alert.js';

const FIELDS = ['cluster', 'namespace', 'claim', 'storageClass', 'driver', 'rule', 'severity'] as const;

/** Every field that is given must match. Of a list one value must, and a value that ends in `*` is a prefix. */
export type Matchers = Partial<Record<(typeof FIELDS)[number], string | string[]>> & { labelSelector?: string };

export const selectorText = z
  .string()
  .trim()
  .min(1)
  .max(1024)
  .superRefine((selector, context) => {
    try {
      parseSelector(selector);
    } catch (error) {
      if (!(error instanceof BadSelector)) throw error;
      context.addIssue(error.message);
    }
  });

const fits = (pattern: string, value: string | null): boolean =>
  value !== null && (pattern.endsWith('*') ? value.startsWith(pattern.slice(0, -1)) : value === pattern);

export function compileMatchers(matchers: Matchers): (facets: Facets) => boolean {
  const selector = parseSelector(matchers.labelSelector ?? '');
  const tests = FIELDS.filter((field) => matchers[field] !== undefined).map((field) => {
    const patterns = [matchers[field] ?? []].flat();
    const accepts = (value: string | null): boolean => patterns.some((pattern) => fits(pattern, value));
    return (facets: Facets) => (field === 'claim' ? facets.claims.some(accepts) : accepts(facets[field]));
  });
  return (facets) => tests.every((test) => test(facets)) && matchesSelector(selector, facets.labels);
}

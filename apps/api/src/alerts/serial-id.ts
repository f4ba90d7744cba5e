import sql from 'sql-template-tag';
import { z } from 'zod';
import { given, type Condition } from '#read-model/queries/sql';
import { keyset } from '../http/paging.js';

// Silences and deliveries are numbered, and listed from the highest number down.

const SERIAL = /^[1-9]\d{0,17}$/;

/** What is no number is no one's id. */
export const hasId = (id: string): Condition => (SERIAL.test(id) ? sql`id = ${id}` : sql`FALSE`);

export const pagingById = (list: string): ReturnType<typeof keyset<string>> => keyset(list, z.string().regex(SERIAL));

export const afterId = (cursor: string | undefined): Condition => given(cursor, (id) => sql`id < ${id}`);

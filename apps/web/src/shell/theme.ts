import { createTheme, type CSSVariablesResolver } from '@mantine/core';

export const theme = createTheme({
  fontFamily: "'Inter Variable', system-ui, sans-serif",
  fontFamilyMonospace: "'JetBrains Mono Variable', ui-monospace, monospace",
  fontSizes: { xs: '0.8125rem', sm: '0.84375rem' },
  spacing: { xs: '0.4rem' },
  primaryColor: 'indigo',
  primaryShade: 8,
  defaultRadius: 6,
  respectReducedMotion: true,
  components: Object.fromEntries(
    ['Button', 'TextInput', 'NativeSelect', 'PasswordInput', 'Checkbox', 'SegmentedControl'].map((name) => [
      name,
      { defaultProps: { size: 'xs' } },
    ]),
  ),
});

const colours = {
  '--mantine-color-body': 'var(--surface)',
  '--mantine-color-text': 'var(--text)',
  '--mantine-color-dimmed': 'var(--muted)',
  '--mantine-color-placeholder': 'var(--muted)',
  '--mantine-color-error': 'var(--critical)',
  '--mantine-color-default': 'var(--surface)',
  '--mantine-color-default-hover': 'var(--sunken)',
  '--mantine-color-default-color': 'var(--text)',
  '--mantine-color-default-border': 'var(--line-strong)',
};

/** Mantine's components take their colours from `theme.css`. */
export const themeVariables: CSSVariablesResolver = () => ({
  variables: {},
  light: colours,
  dark: {
    ...colours,
    '--mantine-color-dark-4': 'var(--line-strong)',
    '--mantine-color-dark-5': 'var(--line)',
    '--mantine-color-dark-6': 'var(--surface)',
    '--mantine-color-dark-8': 'var(--sunken)',
  },
});

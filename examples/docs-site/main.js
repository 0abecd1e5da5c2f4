import { configure } from 'hermitsh/element';
import grep from 'hermitsh/programs/grep';
import jq from 'hermitsh/programs/jq';

configure({ programs: { grep, jq } });

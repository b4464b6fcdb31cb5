// The names of the months, from January on, as Unicode CLDR has them alone and in a date (Slavic languages and Greek
// decline them). They are listed because asking `Intl` for them takes a tenth of a second at first use.
// The languages: en de fr es pt it nl sv da nb fi pl cs ro hu tr ru uk el id ar he hi.

const FULL = `
  يناير january januar janvier enero janeiro gennaio januari tammikuu tammikuuta styczeń stycznia leden ledna
    ianuarie január ocak январь января січень січня ιανουαρίου ינואר जनवरी;
  فبراير february februar février febrero fevereiro febbraio februari helmikuu helmikuuta luty lutego únor
    února februarie február şubat февраль февраля лютий лютого φεβρουαρίου פברואר फ़रवरी;
  märz mars март مارس מרץ मार्च march marzo março maart marts maaliskuu maaliskuuta marzec marca březen března
    martie március mart марта березень березня μαρτίου maret;
  أبريل अप्रैल april avril abril aprile huhtikuu huhtikuuta kwiecień kwietnia duben dubna aprilie április
    nisan апрель апреля квітень квітня απριλίου אפריל;
  may mai mei maj май мая مايو מאי mayo मई maio maggio toukokuu toukokuuta maja květen května május mayıs травень
    травня μαΐου;
  juni juin июнь يونيو יוני जून june junio junho giugno kesäkuu kesäkuuta czerwiec czerwca červen června iunie
    június haziran июня червень червня ιουνίου;
  juli июль يوليو יולי july juillet julio julho luglio heinäkuu heinäkuuta lipiec lipca červenec července
    iulie július temmuz июля липень липня ιουλίου जुलाई;
  août أغسطس august agosto augustus augusti elokuu elokuuta sierpień sierpnia srpen srpna augusztus ağustos
    август августа серпень серпня αυγούστου agustus אוגוסט अगस्त;
  سبتمبر september septembre septiembre setembro settembre syyskuu syyskuuta wrzesień września září septembrie
    szeptember eylül сентябрь сентября вересень вересня σεπτεμβρίου ספטמבר सितंबर;
  أكتوبر october oktober octobre octubre outubro ottobre lokakuu lokakuuta październik października říjen
    října octombrie október ekim октябрь октября жовтень жовтня οκτωβρίου אוקטובר अक्तूबर अक्टूबर;
  نوفمبر november novembre noviembre novembro marraskuu marraskuuta listopad listopada listopadu noiembrie
    kasım ноябрь ноября листопад листопада νοεμβρίου נובמבר नवंबर;
  ديسمبر december dezember décembre diciembre dezembro dicembre desember joulukuu joulukuuta grudzień grudnia
    prosinec prosince decembrie aralık декабрь декабря грудень грудня δεκεμβρίου דצמבר दिसंबर;`;

const SHORT = `
  jan janv ene gen tammi sty led ian oca янв січ ιαν;
  feb févr fev helmi lut úno febr şub февр лют φεβ;
  mar mär mrt maalis bře márc мар бер μαρ;
  apr avr abr huhti kwi dub ápr nis апр квіт απρ;
  mag touko kvě máj трав μαΐ;
  jun giu kesä cze čvn iun jún haz июн черв ιουν;
  jul juil lug heinä lip čvc iul júl tem июл лип ιουλ;
  aug ago elo sie srp ağu авг серп αυγ agu;
  sep sept set syys wrz zář szept eyl сент вер σεπ;
  oct okt out ott loka paź říj eki окт жовт οκτ;
  nov marras lis kas нояб лист νοε;
  dec dez déc dic des joulu gru pro ara дек груд δεκ;`;

function numbered(names: string): ReadonlyMap<string, number> {
  return new Map(names.split(";").flatMap((month, at) => (month.match(/\S+/g) ?? []).map((name) => [name, at + 1])));
}

export const FULL_MONTHS = numbered(FULL);
export const SHORT_MONTHS = numbered(SHORT);
